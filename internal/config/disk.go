package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/lode/lode/internal/text/textfile"
)

// maxFile is the size in bytes of the largest file that this package reads.
const maxFile = 1 << 20

var errNotRegular = errors.New("it is not a regular file")

// readText does not wait on a pipe. Its errors leave the path to the caller.
func readText(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	raw, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(raw) > maxFile {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	content, _, ok := textfile.Decode(raw)
	if !ok {
		return nil, errors.New("it is not text")
	}
	return content, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
