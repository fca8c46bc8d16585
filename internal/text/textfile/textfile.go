// Package textfile turns a file's bytes into text, whatever encoding and line
// ends it was saved with, and back.
package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
)

// Encoding is how a file stores its characters. The zero value is UTF-8
// without a byte-order mark.
type Encoding struct {
	name    string
	bom     string
	charset encoding.Encoding // nil for UTF-8
	guessed bool              // the file is not valid Unicode
}

// String names the character set.
func (e Encoding) String() string {
	if e.name == "" {
		return "UTF-8"
	}
	return e.name
}

// Decode returns raw as valid UTF-8 with LF line ends and no byte-order mark.
// It reports false for a binary file. The text may share memory with raw.
func Decode(raw []byte) (text []byte, enc Encoding, ok bool) {
	enc, ok = detect(raw)
	if !ok {
		return nil, enc, false
	}
	text = enc.Decode(raw)
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, enc, true
}

// Decode converts raw to UTF-8 and drops the byte-order mark. Line ends stay as they are.
func (e Encoding) Decode(raw []byte) []byte {
	raw = bytes.TrimPrefix(raw, []byte(e.bom))
	if e.charset == nil {
		return raw
	}
	text, _ := e.charset.NewDecoder().Bytes(raw) // decoders replace what they cannot read
	return text
}

// Lines splits text whose last line may or may not end in a line feed.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// FirstLine returns the first line of text that is not blank, without the space around it.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}
