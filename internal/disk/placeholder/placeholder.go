// Package placeholder knows the empty folder that a sandbox keeps in a protected
// path while a command runs. It is lode's own, and no part of the project.
package placeholder

import (
	"io/fs"
	"os"
)

// Mode tells a placeholder from a user's folder, also after a crash.
const Mode = fs.ModeDir | fs.ModeSticky | 0o500

// HasMode reports whether mode is that of a placeholder, which may inherit its group.
func HasMode(mode fs.FileMode) bool { return mode&^fs.ModeSetgid == Mode }

// At reports whether there is one at path.
func At(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && HasMode(info.Mode())
}
