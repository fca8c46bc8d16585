package textfile

import (
	"bytes"
	"unicode/utf8"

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
		{name: "UTF-32LE", bom: "\xff\xfe\x00\x00", charset: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{name: "UTF-32BE", bom: "\x00\x00\xfe\xff", charset: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{name: "UTF-16LE", bom: "\xff\xfe", charset: utf16LE},
		{name: "UTF-16BE", bom: "\xfe\xff", charset: utf16BE},
		{name: "UTF-8", bom: "\xef\xbb\xbf"},
	}
)

func detect(raw []byte) (enc Encoding, isText bool) {
	head := raw[:min(len(raw), sniffed)]
	for _, enc := range marked {
		if bytes.HasPrefix(raw, []byte(enc.bom)) {
			if enc.charset == nil && !utf8.Valid(raw) {
				enc = damagedUTF8(enc.bom)
			}
			return enc, !isBinary(enc.Decode(head))
		}
	}
	if isBinary(head) {
		enc, ok := unmarkedUTF16(head)
		return enc, ok && !isBinary(enc.Decode(head))
	}
	switch {
	case utf8.Valid(raw):
		return Encoding{}, true
	case mostlyUTF8(raw):
		return damagedUTF8(""), true
	}
	return guess(raw), true
}

// damagedUTF8 is for UTF-8 with stray bytes.
func damagedUTF8(bom string) Encoding {
	return Encoding{name: "UTF-8 with stray bytes", bom: bom, charset: unicode.UTF8, guessed: true}
}

// MayBeWide reports whether a file could be UTF-16 or UTF-32. Any other text has its ASCII as it is.
func MayBeWide(raw []byte) bool {
	return bytes.IndexByte(raw[:min(len(raw), sniffed)], 0) >= 0 || bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff"))
}

// IsBinary reports whether [Decode] would refuse a file that begins with head, which has at least 8,000 bytes.
func IsBinary(head []byte) bool {
	head = head[:min(len(head), sniffed)]
	if !MayBeWide(head) {
		return isBinary(head)
	}
	_, isText := detect(head)
	return !isText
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
