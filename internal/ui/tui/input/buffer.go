package input

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// buffer is a text and a cursor. Places in it are bytes, between grapheme clusters.
type buffer struct {
	state
	undo, redo []state
	last       change
	killed     string
}

type state struct {
	text   string
	cursor int
}

// change is a kind of edit. A run of typing or of erasing is undone in one step.
type change int

const (
	other change = iota
	typing
	erasing
	killing
)

const maxUndo = 200

func (b *buffer) replace(from, to int, with string, kind change) {
	if b.text[from:to] == with {
		b.cursor = to
		return
	}
	if kind != b.last || kind == other || kind == killing || with == " " {
		b.undo = append(b.undo[max(0, len(b.undo)-maxUndo+1):], b.state)
	}
	b.state = state{b.text[:from] + with + b.text[to:], from + len(with)}
	b.last, b.redo = kind, nil
	// The edit may have joined two clusters into one.
	if b.cursor > 0 {
		b.cursor = b.next(b.previous(b.cursor))
	}
}

func (b *buffer) insert(text string, kind change) { b.replace(b.cursor, b.cursor, text, kind) }

func (b *buffer) move(to int) { b.cursor, b.last = to, other }

// kill erases from the cursor to a place on either side. Kills in a row are yanked together.
func (b *buffer) kill(to int) {
	if to == b.cursor {
		return
	}
	if b.last != killing {
		b.killed = ""
	}
	if to < b.cursor {
		b.killed = b.text[to:b.cursor] + b.killed
	} else {
		b.killed += b.text[b.cursor:to]
	}
	b.replace(min(to, b.cursor), max(to, b.cursor), "", killing)
}

// restore undoes or redoes.
func (b *buffer) restore(from, to *[]state) {
	if n := len(*from); n > 0 {
		*to = append(*to, b.state)
		b.state, *from, b.last = (*from)[n-1], (*from)[:n-1], other
	}
}

func (b *buffer) transpose() {
	middle := b.cursor
	if middle == b.lineEnd() {
		middle = b.previous(middle)
	}
	if middle > b.lineStart() {
		from, to := b.previous(middle), b.next(middle)
		b.replace(from, to, b.text[middle:to]+b.text[from:middle], other)
	}
}

func (b *buffer) next(at int) int {
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(b.text[at:], -1)
	return at + len(cluster)
}

func (b *buffer) previous(at int) int {
	if at == 0 {
		return 0
	}
	start := at - 1
	for start > 0 && (b.text[start] >= utf8.RuneSelf || b.text[start-1] >= utf8.RuneSelf) { // two ASCII characters never join
		start--
	}
	for end := b.next(start); end < at; end = b.next(start) {
		start = end
	}
	return start
}

func (b *buffer) lineStart() int { return strings.LastIndexByte(b.text[:b.cursor], '\n') + 1 }

func (b *buffer) lineEnd() int {
	line, _, _ := strings.Cut(b.text[b.cursor:], "\n")
	return b.cursor + len(line)
}

// wordStart is the start of the word before the cursor.
func (b *buffer) wordStart(inWord func(rune) bool) int {
	at := b.cursor
	for _, want := range []bool{false, true} {
		for at > 0 && inWord(b.runeAt(b.previous(at))) == want {
			at = b.previous(at)
		}
	}
	return at
}

func (b *buffer) wordEnd() int {
	at := b.cursor
	for _, want := range []bool{false, true} {
		for at < len(b.text) && isWord(b.runeAt(at)) == want {
			at = b.next(at)
		}
	}
	return at
}

func (b *buffer) runeAt(at int) rune {
	r, _ := utf8.DecodeRuneInString(b.text[at:])
	return r
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || isFold(r) }

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }
