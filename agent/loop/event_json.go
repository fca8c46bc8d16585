package loop

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// EventJSON is an event as programs get it: one object on one line, its type first.
func EventJSON(event Event) json.RawMessage {
	var fields bytes.Buffer
	encoder := json.NewEncoder(&fields)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		panic(err) // events are plain structs
	}
	return fmt.Appendf(nil, `{"type":%q,%s`, event.Type(), bytes.TrimSpace(fields.Bytes()[1:]))
}
