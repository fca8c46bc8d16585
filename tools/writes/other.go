//go:build !linux

package writes

import (
	"context"
	"os/exec"
)

// Start starts cmd. Only Linux can tell what it writes.
func Start(_ context.Context, cmd *exec.Cmd, _ Guard) error { return cmd.Start() }

// Finished reports false, as only Linux can tell that no process has a file open for writing.
func Finished(string) bool { return false }
