package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/tools/writes"
)

// jobCalls is what a [guard] adds for a background job, beside which the user goes on working for hours. They may
// replace .git/config, which takes its mount away, write settings where a placeholder would stand, or install a hook
// that the check at the end would take for the job's. So a job is also judged call by call.
type jobCalls struct {
	protected []string
	touched   sync.Map // the paths at or beneath which the job may have put a trigger
}

// refuses notes a call, and reports whether it would change a protected path.
func (j *jobCalls) refuses(call writes.Call) bool {
	if slices.ContainsFunc(j.protected, func(path string) bool { return disk.Within(path, call.Path) }) {
		info, err := os.Lstat(call.Path)
		return call.Op != writes.Write || err != nil || !info.IsDir() // git init tries to make the folder that is there
	}
	if moved, err := os.Lstat(call.From); err == nil && !moved.Mode().IsRegular() || strings.Contains(call.Path, "/.git") {
		j.touched.Store(call.Path, true)
	}
	return false
}

// mayHaveMade reports whether what is at path can be the command's work. j is nil for one whose calls are not known.
func (j *jobCalls) mayHaveMade(path string) bool {
	for ; j != nil && path != "/"; path = filepath.Dir(path) {
		if _, touched := j.touched.Load(path); touched {
			return true
		}
	}
	return j == nil
}
