// Package lifeline cleans up after this process if it is killed, by way of a
// shell that outlives it.
package lifeline

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Line is a shell that waits for the death of this process.
type Line struct {
	shell *exec.Cmd
	pipe  io.WriteCloser // nil if the shell did not start
}

// Hold has script run, with args as $1 and so on, should this process end before
// [Line.Release]. Where no shell can start, nothing is cleaned up.
func Hold(script string, args ...string) *Line { return HoldFiles(nil, script, args...) }

// HoldFiles is [Hold] for a script that has files open, as descriptors 3 and up.
func HoldFiles(files []*os.File, script string, args ...string) *Line {
	wait := `told=; while read -r line; do [ "$line" = released ] && exit; told=$line; done; `
	shell := exec.Command("/bin/sh", append([]string{"-c", wait + script, "sh"}, args...)...)
	// In a session of its own, it is spared what is sent to this process's group.
	shell.Dir, shell.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	shell.ExtraFiles = files
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return &Line{}
	}
	return &Line{shell, pipe}
}

// Tell gives the script a number as $told.
func (l *Line) Tell(number int) {
	if l.pipe != nil {
		fmt.Fprintln(l.pipe, number)
	}
}

// Release ends the shell without running the script.
func (l *Line) Release() {
	if l.pipe != nil {
		fmt.Fprintln(l.pipe, "released")
		l.pipe.Close()
		_ = l.shell.Wait() // it has nothing to report
	}
}
