package chat

import "context"

// Completion puts Text in the place of the bytes from Start up to the cursor.
type Completion struct {
	Start  int    `json:"start"`
	Text   string `json:"text"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
}

// Complete offers /commands, their arguments, @files and @symbols for the text before the cursor, best first.
func (*Chat) Complete(context.Context, string) []Completion { return nil }
