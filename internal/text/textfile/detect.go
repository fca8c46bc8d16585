package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// sniffed is how much of a file decides whether it is binary, as in git.
const sniffed = 8000

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

	// UTF-32 comes first: its little-endian mark begins with that of UTF-16.
	marked = []Encoding{
		{"UTF-32LE", "\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{"UTF-32BE", "\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{"UTF-16LE", "\xff\xfe", utf16LE},
		{"UTF-16BE", "\xfe\xff", utf16BE},
		{"UTF-8", "\xef\xbb\xbf", nil},
	}
)

func detect(raw []byte) (enc Encoding, isText bool) {
	head := raw[:min(len(raw), sniffed)]
	for _, enc := range marked {
		if bytes.HasPrefix(raw, []byte(enc.bom)) {
			return enc, !isBinary(enc.Decode(head))
		}
	}
	if isBinary(head) {
		enc, ok := unmarkedUTF16(head)
		return enc, ok && !isBinary(enc.Decode(head))
	}
	if utf8.Valid(raw) || mostlyUTF8(raw) {
		return Encoding{}, true
	}
	for _, enc := range []Encoding{{name: "EUC-JP", charset: japanese.EUCJP}, {name: "Shift-JIS", charset: japanese.ShiftJIS}} {
		if text := enc.Decode(raw); looksJapanese(text) && enc.encodesTo(text, raw) {
			return enc, true
		}
	}
	if enc := (Encoding{name: "Windows-1252", charset: charmap.Windows1252}); enc.encodesTo(enc.Decode(raw), raw) {
		return enc, true
	}
	return Encoding{name: "Latin-1", charset: charmap.ISO8859_1}, true
}

func (e Encoding) encodesTo(text, raw []byte) bool {
	back, err := e.Encode(text)
	return err == nil && bytes.Equal(back, raw)
}

// isBinary reports a NUL, or more control characters than text has.
func isBinary(head []byte) bool {
	if bytes.IndexByte(head, 0) >= 0 {
		return true
	}
	controls := 0
	for _, b := range head {
		if b < '\a' || b > '\r' && b < ' ' && b != 0x1b {
			controls++
		}
	}
	return controls > 4+len(head)/20
}

// unmarkedUTF16 recognises mostly-ASCII UTF-16 by its alternating zero bytes.
func unmarkedUTF16(head []byte) (Encoding, bool) {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	units := len(head) / 2
	switch {
	case len(head)%2 != 0:
	case zeros[1] > units/2 && zeros[0] <= units/20:
		return Encoding{name: "UTF-16LE", charset: utf16LE}, true
	case zeros[0] > units/2 && zeros[1] <= units/20:
		return Encoding{name: "UTF-16BE", charset: utf16BE}, true
	}
	return Encoding{}, false
}

// mostlyUTF8 tells UTF-8 with a few stray bytes from another encoding, in
// which valid sequences are an accident.
func mostlyUTF8(raw []byte) bool {
	valid, stray := 0, 0
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if size > 1 {
			valid++
		} else if r == utf8.RuneError {
			stray++
		}
		raw = raw[size:]
	}
	return valid > 2*stray
}

// looksJapanese wants kana, or a run of common kanji. Latin-1 read as
// Shift-JIS gives lone, rare kanji between ASCII letters instead.
func looksJapanese(text []byte) bool {
	wide, inRuns := 0, 0
	previous := false
	for _, r := range string(text) {
		if r >= 0x3041 && r <= 0x30ff {
			return true
		}
		kanji := r >= 0x4e00 && r <= 0x9fff
		if r >= utf8.RuneSelf {
			wide++
		}
		if kanji && previous {
			inRuns++
		}
		previous = kanji
	}
	return inRuns > 0 && inRuns*3 >= wide
}
