// Package disk has the small helpers for files: comparing paths, and writing whole files.
package disk

import (
	"os"
	"path/filepath"
)

// Below gives path relative to dir, and reports whether it is dir or lies in it. It follows no link.
func Below(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// Within is Below for a caller that needs no path.
func Within(dir, path string) bool {
	_, ok := Below(dir, path)
	return ok
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
