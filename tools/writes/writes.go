// Package writes tells which files the processes of a command change, just before they do. It is how undo tells a
// command's work from that of anyone else. It forbids nothing, and is no boundary: that is the sandbox's job.
//
// Its names may change in any release.
package writes

import "context"

// Op is what a process is about to try with a path.
type Op int

// The kinds of Op.
const (
	Write  Op = iota // make it, open it for writing, or change its mode
	Remove           // remove it
	Move             // rename it, or rename something to it; this affects all that is beneath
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

type observerKey struct{}

// WithObserver has [Start] tell o of the command that it starts.
func WithObserver(ctx context.Context, o Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}
