//go:build !linux

package undo

import (
	"os"
	"syscall"
)

func syncFileSystem(*os.File) error { return syscall.Sync() }
