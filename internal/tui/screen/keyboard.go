package screen

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	uv "github.com/charmbracelet/ultraviolet"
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
	go func() {
		defer close(k.events)
		defer reader.Close()
		defer func() {
			if cause := recover(); cause != nil {
				k.events <- fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
		}()
		_ = uv.NewTerminalReader(reader, os.Getenv("TERM")).StreamEvents(context.Background(), k.events) // closing says it
	}()
	return k, nil
}

// stop returns once nothing more is read, so that the next program gets every key.
func (k *keyboard) stop() {
	if k.cancel() {
		for range k.events { //nolint:revive // the decoder ends only when all is taken
		}
	}
}
