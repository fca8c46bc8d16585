package app

import (
	"fmt"
	"os"

	"github.com/lode/lode/internal/config"
)

// IsFolder follows links.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// NeedFolder refuses a path that is none, as a bad setting.
func NeedFolder(path string) error {
	if !IsFolder(path) {
		return fmt.Errorf("%w: %s is not a folder", config.ErrBadSetting, path)
	}
	return nil
}
