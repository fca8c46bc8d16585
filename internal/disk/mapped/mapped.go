// Package mapped maps files into memory.
package mapped

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// File is a read-only mapping. It stays valid after the file is deleted.
type File []byte

// Open maps the file at path.
func Open(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return nil, err
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	return data, nil
}

// Close ends the mapping; nothing that points into it may be used afterwards.
func (f File) Close() {
	if f != nil {
		_ = unix.Munmap(f) // fails only for what is not a mapping
	}
}

type number interface {
	int8 | uint16 | int32 | uint32 | float32
}

// As views aligned bytes as numbers in the machine's byte order.
func As[T number](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}

// Bytes is the reverse of As.
func Bytes[T number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
