package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// encodings are the ways in which a value reads once a text that holds it has been encoded, wherever in the text it was.
func encodings(value string) (all []string) {
	codes := []struct {
		bits, block int // in a character; bytes after which the alignment repeats
		encode      func([]byte) string
	}{
		{6, 3, base64.StdEncoding.EncodeToString}, {6, 3, base64.URLEncoding.EncodeToString}, {5, 5, base32.StdEncoding.EncodeToString},
	}
	for _, code := range codes {
		for lead := range code.block {
			text := code.encode(append(make([]byte, lead), value...))
			// The characters at either end have bits of the bytes around the value.
			all = append(all, text[(8*lead+code.bits-1)/code.bits:8*(lead+len(value))/code.bits])
		}
	}
	for _, raw := range []string{value, swapPairs(value), swapPairs(value[1:])} { // hexdump prints little-endian words
		digits := hex.EncodeToString([]byte(raw))
		all = append(all, digits, strings.ToUpper(digits))
	}
	reversed := []rune(value)
	slices.Reverse(reversed)
	return append(all, string(reversed))
}

func swapPairs(value string) string {
	swapped := make([]byte, len(value)&^1)
	for i := range swapped {
		swapped[i] = value[i^1]
	}
	return string(swapped)
}

// view is a text without something that may keep a value in it from being found.
type view struct {
	text []byte
	from []span // for each byte, what has to be hidden if that is secret
}

func (v *view) add(b byte, from span) { v.text, v.from = append(v.text, b), append(v.from, from) }

// origins appends the parts of the original that places in v stand for.
func (v *view) origins(places, found []span) []span {
	for _, place := range places {
		found = append(found, v.from[place.start])
		for _, from := range v.from[place.start+1 : place.end] {
			if last := &found[len(found)-1]; from.start <= last.end {
				last.end = from.end
			} else {
				found = append(found, from)
			}
		}
	}
	return found
}

// unescaped is text with %41 and \x41 decoded, and without the \n of a quoted string.
func unescaped(text string) (v view) {
	if !containsAny(text, []string{"%", `\x`, `\n`}) {
		return v
	}
	for at := 0; at < len(text); {
		b, size := text[at], 1
		for _, prefix := range []string{"%", `\x`} {
			if rest, ok := strings.CutPrefix(text[at:], prefix); ok && len(rest) >= 2 {
				if code, err := strconv.ParseUint(rest[:2], 16, 8); err == nil {
					b, size = byte(code), len(prefix)+2
				}
			}
		}
		if strings.HasPrefix(text[at:], `\n`) {
			size = 2
		} else {
			v.add(b, span{at, at + size})
		}
		at += size
	}
	return v
}

// unwrapped joins the data of text's lines, as base64, xxd, od and fold spread it over them.
func unwrapped(text string) (v view) {
	offset := 0
	var fields []span
	for line := range strings.Lines(text) {
		fields = fields[:0]
		digits, _, _ := strings.Cut(line, "  |") // where hexdump's text begins
		for at, field := range runs(digits, func(b byte) bool { return b > ' ' && b != ',' && b != ':' }) {
			if len(field) == 4 && strings.HasPrefix(field, "0x") || len(field) == 2 && field[0] == '\\' {
				at, field = at+len(field)/2, field[len(field)/2:]
			}
			fields = append(fields, span{at, at + len(field)})
		}
		data := dataOf(line, fields)
		for _, field := range data {
			for at := field.start; at < field.end; at++ {
				from := span{offset + at, offset + at + 1}
				if len(data) > 1 { // a dump may have the same bytes again, as text
					from = span{offset + data[0].start, offset + len(strings.TrimRight(line, "\r\n"))}
				}
				v.add(line[at], from)
			}
		}
		offset += len(line)
	}
	return v
}

// dataOf picks from a line's fields the long one at its end, or those of one width that follow its number or address.
func dataOf(line string, fields []span) []span {
	const widestText = 18 // that a dump has at its right
	width := func(i int) int { return fields[i].end - fields[i].start }
	if last := len(fields) - 1; last < 1 || width(last) > widestText {
		return fields[max(last, 0):]
	}
	for len(fields) > 1 && (line[fields[0].end] == '\t' || width(0) >= 6 && width(1) <= 4) {
		fields = fields[1:]
	}
	gap := func(i int) int { return fields[i].start - fields[i-1].end }
	count := 1
	for count < len(fields) && width(count) == width(0) && (width(0) <= 2 || gap(count) == gap(1)) {
		count++
	}
	if count < len(fields) && width(count) < width(0) && gap(count) == 1 {
		count++ // an odd byte at the end
	}
	return fields[:count]
}
