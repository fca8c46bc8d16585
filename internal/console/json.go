package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/lode/lode/internal/agent"
)

// JSON returns a function that writes each event as one line, its type first.
func JSON(out io.Writer) func(agent.Event) {
	return func(event agent.Event) {
		fmt.Fprintln(out, escapeControls(string(agent.EventJSON(event))))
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
func DoneLast(emit func(agent.Event)) (reordered func(agent.Event), flush func()) {
	var mu sync.Mutex
	var done agent.Event
	reordered = func(event agent.Event) {
		mu.Lock()
		defer mu.Unlock()
		if _, learned := event.(agent.Remembered); !learned && done != nil {
			emit(done)
			done = nil
		}
		if _, ends := event.(agent.Done); ends {
			done = event
		} else if event != nil {
			emit(event)
		}
	}
	return reordered, func() { reordered(nil) }
}
