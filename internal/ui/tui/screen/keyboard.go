package screen

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/sys/unix"
)

// keyboard decodes a terminal's input until it is stopped.
type keyboard struct {
	events chan uv.Event
	cancel func() bool
}

func listen(in *os.File) (*keyboard, error) {
	reader, err := uv.NewCancelReader(in)
	if err != nil {
		return nil, fmt.Errorf("reading the terminal: %w", err)
	}
	k := &keyboard{make(chan uv.Event, 64), reader.Cancel}
	all := io.MultiReader(bytes.NewReader(typedAhead(in)), reader)
	go func() {
		defer close(k.events)
		defer reader.Close()
		defer func() {
			if cause := recover(); cause != nil {
				k.events <- fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
		}()
		_ = uv.NewTerminalReader(all, os.Getenv("TERM")).StreamEvents(context.Background(), k.events) // closing says it
	}()
	return k, nil
}

// typedAhead is what came before the terminal was raw, when it still turned Enter into Ctrl-J.
func typedAhead(in *os.File) []byte {
	var ready unix.FdSet
	ready.Set(int(in.Fd()))
	if n, err := unix.Select(int(in.Fd())+1, &ready, nil, nil, &unix.Timeval{}); err != nil || n == 0 {
		return nil
	}
	typed := make([]byte, 4096) // all that a terminal holds
	n, _ := in.Read(typed)      // the next read meets the same error
	return bytes.ReplaceAll(typed[:n], []byte("\n"), []byte("\r"))
}

// stop returns once nothing more is read, so that the next program gets every key.
func (k *keyboard) stop() {
	if k.cancel() {
		for range k.events { //nolint:revive // the decoder ends only when all is taken
		}
	}
}
