// Package writes tells which files the processes of a command change, just before they do. It is how undo tells a
// command's work from that of anyone else. A [Guard] may refuse a call, for what the sandbox's mounts cannot cover.
//
// Its names may change in any release.
package writes

import (
	"context"
	"syscall"
)

// Op is what a process is about to try with a path.
type Op int

// The kinds of Op.
const (
	Write   Op = iota // make it, or open it for writing
	Remove            // remove it
	Move              // rename it, or rename something to it; this affects all that is beneath
	Mode              // change its mode; an Observer is told of a Write
	Connect           // connect or send to the Unix socket there; only a Guard is told
)

// Observer is told of one command. Its methods are called from other goroutines.
type Observer interface {
	// Watching comes first. Without it, nothing is known of what the command wrote.
	Watching()
	// Before gets an absolute path whose links are resolved. The process waits until it returns.
	Before(op Op, path string)
	// Missed says that the command may have changed a path of which nothing was told.
	Missed()
}

// Call is what a [Guard] is asked about.
type Call struct {
	Op   Op
	Path string // absolute, with links resolved, as the process sees it
	From string // of a Move to Path, what is moved
	Root string // before a path, it leads to the file that the process sees there
}

// Guard gives the error with which a call is to fail, or 0. It is no boundary: the kernel reads a call's
// arguments again afterwards, so another thread of the caller can swap them.
type Guard func(Call) syscall.Errno

type observerKey struct{}

// WithObserver has [Start] tell o of the command that it starts.
func WithObserver(ctx context.Context, o Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}
