package undo

import (
	"os"

	"github.com/lode/lode/internal/lifeline"
)

// TemporaryHome makes a home for [Open] that lasts until remove is called, or the process ends.
func TemporaryHome() (home string, remove func(), err error) {
	if home, err = os.MkdirTemp("", "lode-undo-"); err != nil {
		return "", nil, err
	}
	line := lifeline.Hold(`rm -rf -- "$1"`, home)
	return home, func() {
		os.RemoveAll(home)
		line.Release()
	}, nil
}
