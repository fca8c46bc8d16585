package chunker

import (
	"bytes"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
)

// Uses returns the line of each place where name stands in src as a whole word,
// outside comments and strings. Without a grammar, only comment lines are told apart.
func Uses(path string, src []byte, name string) (lines []int) {
	if len(wholeWords(src, name)) == 0 {
		return nil
	}
	var root *sitter.Node
	if s := detect(path, src).syntax; s != nil {
		prepared := s.prepared(src)
		if tree := s.parse(prepared); tree != nil {
			defer tree.Close()
			root, src = tree.RootNode(), prepared
		}
	}
	row := uint32(0)
	for line := range bytes.Lines(src) {
		for _, column := range wholeWords(line, name) {
			if root == nil && !isComment(bytes.TrimSpace(line)) || root != nil && isCode(root, row, uint32(column), uint32(len(name))) {
				lines = append(lines, int(row)+1)
			}
		}
		row++
	}
	return lines
}

func isCode(root *sitter.Node, row, column, length uint32) bool {
	n := root.NamedDescendantForPointRange(sitter.Point{Row: row, Column: column}, sitter.Point{Row: row, Column: column + length})
	for _, text := range []string{"comment", "string", "heredoc", "quoted_content"} {
		if n != nil && strings.Contains(n.Type(), text) {
			return false
		}
	}
	return true
}

// wholeWords gives the offsets of name in text.
func wholeWords(text []byte, name string) (offsets []int) {
	for at := 0; name != ""; {
		i := bytes.Index(text[at:], []byte(name))
		if i < 0 {
			break
		}
		start := at + i
		at = start + len(name)
		if (start == 0 || !IsWordByte(text[start-1])) && (at == len(text) || !IsWordByte(text[at])) {
			offsets = append(offsets, start)
		}
	}
	return offsets
}

// IsWordByte reports whether b can be part of an identifier. Every byte beyond ASCII can.
func IsWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}
