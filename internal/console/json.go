package console

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/lode/lode/agent"
)

// JSON returns a function that writes each event as one line, its type first.
func JSON(out io.Writer) func(agent.Event) {
	return func(event agent.Event) {
		var object strings.Builder
		encoder := json.NewEncoder(&object)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(event); err != nil {
			panic(err) // events are plain structs
		}
		fmt.Fprintf(out, `{"type":%q,%s`, event.Type(), escapeControls(object.String()[1:]))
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
