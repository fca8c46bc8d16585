package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/lode/lode/agent/loop"
)

// JSON returns a function that writes each event as one line, its type first.
func JSON(out io.Writer) func(loop.Event) {
	return func(event loop.Event) {
		fmt.Fprintln(out, escapeControls(string(loop.EventJSON(event))))
	}
}

// escapeControls escapes what JSON allows raw and a terminal may obey.
func escapeControls(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// DoneLast has what is learned from a task come before the task's Done, which
// waits for the next event of another kind, or for flush.
func DoneLast(emit func(loop.Event)) (reordered func(loop.Event), flush func()) {
	var mu sync.Mutex
	var done loop.Event
	reordered = func(event loop.Event) {
		mu.Lock()
		defer mu.Unlock()
		if _, learned := event.(loop.Remembered); !learned && done != nil {
			emit(done)
			done = nil
		}
		if _, ends := event.(loop.Done); ends {
			done = event
		} else if event != nil {
			emit(event)
		}
	}
	return reordered, func() { reordered(nil) }
}
