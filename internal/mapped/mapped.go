// Package mapped reads and writes the files that lode maps into memory.
package mapped

import (
	"errors"
	"os"
	"path/filepath"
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

// Write replaces the file at path in one step, so that no reader sees a part
// of it. If durable, the content reaches the disk first.
func Write(path string, durable bool, parts ...[]byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "draft-*")
	if err != nil {
		return err
	}
	for _, part := range parts {
		if _, err = f.Write(part); err != nil {
			break
		}
	}
	if err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
