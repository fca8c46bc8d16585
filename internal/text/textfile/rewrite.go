package textfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// Rewrite returns the bytes of the file raw once it reads as text, which is in the form that [Encoding.Decode] gives.
// All that stays keeps its bytes. A guess of the character set can be wrong, so a file that is not Unicode takes
// no new text but ASCII. An error goes after the file's name.
func (e Encoding) Rewrite(raw, text []byte) ([]byte, error) {
	if e.guessed {
		return e.splice(raw, string(text))
	}
	if !bytes.Equal(e.encode(e.Decode(raw)), raw) {
		return nil, fmt.Errorf("is not valid %s, and writing it would damage other parts", e)
	}
	return e.encode(text), nil
}

func (e Encoding) encode(text []byte) []byte {
	if e.charset != nil {
		text, _ = e.charset.NewEncoder().Bytes(text) // Unicode has every character
	}
	return append([]byte(e.bom), text...)
}

// splice encodes nothing. It copies the lines that stay, and in the others, the non-ASCII phrases that stay.
func (e Encoding) splice(raw []byte, text string) ([]byte, error) {
	// No character set that is guessed has a line feed within a character.
	old, lines := string(e.Decode(raw)), bytes.SplitAfter(bytes.TrimPrefix(raw, []byte(e.bom)), []byte("\n"))
	take := func(part string) []byte {
		n := min(len(Lines(part)), len(lines))
		stored := bytes.Join(lines[:n], nil)
		lines = lines[n:]
		return stored
	}
	edits, done := udiff.Lines(old, text), 0
	var kept [][]byte
	removed := map[string][][]byte{}
	for _, edit := range edits {
		kept = append(kept, take(old[done:edit.Start]))
		e.notePhrases(removed, take(old[edit.Start:edit.End]))
		done = edit.End
	}
	out := []byte(e.bom)
	for i, edit := range edits {
		out = append(out, kept[i]...)
		for rest := edit.New; rest != ""; {
			var ascii, phrase string
			ascii, phrase, rest = cutPhrase(rest)
			out = append(out, ascii...)
			if phrase == "" {
				break
			}
			if len(removed[phrase]) == 0 {
				return nil, fmt.Errorf("is not valid Unicode (it may be %s), so %.20q could be stored wrongly", e, phrase)
			}
			out, removed[phrase] = append(out, removed[phrase][0]...), removed[phrase][1:]
		}
	}
	out = append(out, take(old[done:])...)
	for _, other := range []Encoding{shiftJIS, gbk, big5, eucKR} {
		if other.splitsCharacter(raw, out) {
			return nil, fmt.Errorf("is not valid Unicode, and if it is %s, this change would cut a character in two", other)
		}
	}
	return out, nil
}

// cutPhrase cuts text around its first run of non-ASCII characters.
func cutPhrase(text string) (before, phrase, after string) {
	rest := strings.TrimLeftFunc(text, isASCII)
	after = strings.TrimLeftFunc(rest, func(r rune) bool { return !isASCII(r) })
	return text[:len(text)-len(rest)], rest[:len(rest)-len(after)], after
}

func isASCII(r rune) bool { return r < utf8.RuneSelf }

// notePhrases adds the bytes of each run of non-ASCII characters in raw, under its text.
func (e Encoding) notePhrases(phrases map[string][][]byte, raw []byte) {
	decoder := e.charset.NewDecoder()
	var phrase []byte
	var char [16]byte
	for start, at := 0, 0; at <= len(raw); {
		if at == len(raw) || raw[at] < utf8.RuneSelf {
			if phrase != nil {
				phrases[string(phrase)] = append(phrases[string(phrase)], raw[start:at])
			}
			phrase, start, at = nil, at+1, at+1
			continue
		}
		// The decoder waits for a whole character, whose later bytes may look like ASCII.
		for end, read := at+1, 0; read == 0 && end <= len(raw); end++ {
			var written int
			written, read, _ = decoder.Transform(char[:], raw[at:end], end == len(raw))
			// After a stray byte, it also hands over the ASCII that it had to look at.
			text := bytes.TrimRightFunc(char[:written], isASCII)
			phrase, at = append(phrase, text...), at+read-(written-len(text))
		}
	}
}

// splitsCharacter reports whether a file that could be in e has gained a character, or a broken one. That happens
// when a change touches the second byte of one, which looks like ASCII under a wrong guess.
func (e Encoding) splitsCharacter(before, after []byte) bool {
	had := map[rune]bool{}
	for _, r := range string(e.Decode(before)) {
		if !isASCII(r) {
			had[r] = true
		}
	}
	return !had[utf8.RuneError] && slices.ContainsFunc(bytes.Runes(e.Decode(after)), func(r rune) bool { return !isASCII(r) && !had[r] })
}
