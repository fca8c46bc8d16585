package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
)

// JSON returns a function that writes each event as one line, its type first.
func JSON(out io.Writer) func(event.Event) {
	return func(ev event.Event) {
		fmt.Fprintln(out, escapeControls(string(event.JSON(ev))))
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
func DoneLast(emit func(event.Event)) (reordered func(event.Event), flush func()) {
	var mu sync.Mutex
	var done event.Event
	reordered = func(ev event.Event) {
		mu.Lock()
		defer mu.Unlock()
		if _, learned := ev.(memory.Remembered); !learned && done != nil {
			emit(done)
			done = nil
		}
		if _, ends := ev.(event.Done); ends {
			done = ev
		} else if ev != nil {
			emit(ev)
		}
	}
	return reordered, func() { reordered(nil) }
}
