package tools

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// document lets a file be edited as if it were UTF-8 with LF line ends, while
// every byte outside the changed lines stays as it is.
type document struct {
	file   file
	stored string // as UTF-8, with the file's own line ends
	text   string // the same, with LF
	crlfs  []int  // the offsets in text of newlines that are stored as CRLF
}

func newDocument(f file) (document, error) {
	stored := f.encoding.Decode(f.raw)
	if back, err := f.encoding.Encode(stored); err != nil || !bytes.Equal(back, f.raw) {
		return document{}, fmt.Errorf("%s is not valid %s, and writing it would damage other parts. Tell the user", f.path, f.encoding)
	}
	d := document{file: f, stored: string(stored), text: toLF(string(stored))}
	for at := 1; at < len(stored); at++ {
		if stored[at-1] == '\r' && stored[at] == '\n' {
			d.crlfs = append(d.crlfs, at-1-len(d.crlfs))
		}
	}
	return d, nil
}

func toLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// replace returns the file's bytes with text[start:end] replaced.
func (d document) replace(start, end int, replacement string) ([]byte, error) {
	var out bytes.Buffer
	write := func(text string) {
		if strings.HasPrefix(text, "\n") && bytes.HasSuffix(out.Bytes(), []byte("\r")) {
			out.WriteByte('\r') // or two line ends would read as one
		}
		out.WriteString(text)
	}
	done := 0
	for _, edit := range udiff.Lines(d.text[start:end], replacement) {
		from := d.storedOffset(start + edit.Start)
		write(d.stored[done:from])
		write(strings.ReplaceAll(edit.New, "\n", d.lineEnd(from)))
		done = d.storedOffset(start + edit.End)
	}
	write(d.stored[done:])
	raw, err := d.file.encoding.Encode(out.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s is stored as %s, which lacks one of the new characters. Write it as an escape sequence", d.file.path, d.file.encoding)
	}
	return raw, nil
}

func (d document) storedOffset(at int) int {
	before, _ := slices.BinarySearch(d.crlfs, at)
	return at + before
}

// lineEnd is that of the stored line at an offset, or else of the line before.
func (d document) lineEnd(at int) string {
	if next := strings.IndexAny(d.stored[at:], "\r\n"); next >= 0 {
		at += next
	} else if at = strings.LastIndexAny(d.stored, "\r\n"); at < 0 {
		return "\n"
	}
	if strings.HasPrefix(d.stored[at:], "\r\n") || strings.HasSuffix(d.stored[:at+1], "\r\n") {
		return "\r\n"
	}
	return d.stored[at : at+1]
}
