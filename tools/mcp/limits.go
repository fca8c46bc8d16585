package mcp

import (
	"fmt"
)

// What one message may hold. Values count apart, as each takes far more memory than its bytes.
const (
	maxMessage = 16 << 20
	maxValues  = 200_000
)

var errTooLarge = fmt.Errorf("it sent a message past the limit of %d MiB or %d values", maxMessage>>20, maxValues)

// sizeLimit measures JSON, or events that carry it, before it is decoded.
type sizeLimit struct {
	bytes, values    int
	quoted, escaping bool
}

func (m *sizeLimit) add(p []byte) error {
	for _, b := range p {
		switch {
		case m.escaping || b == '\n':
			m.escaping, m.quoted = false, m.quoted && b != '\n'
		case b == '"':
			m.quoted = !m.quoted
		case m.quoted:
			m.escaping = b == '\\'
		case b == ',' || b == '{' || b == '[':
			m.values++
		}
	}
	if m.bytes += len(p); m.bytes > maxMessage || m.values > maxValues {
		return errTooLarge
	}
	return nil
}
