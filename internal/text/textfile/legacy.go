package textfile

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

var (
	western  = Encoding{name: "Windows-1252", charset: charmap.Windows1252, guessed: true}
	shiftJIS = Encoding{name: "Shift-JIS", charset: japanese.ShiftJIS, guessed: true}
	gbk      = Encoding{name: "GBK", charset: simplifiedchinese.GB18030, guessed: true}
	big5     = Encoding{name: "Big5", charset: traditionalchinese.Big5, guessed: true}
	eucKR    = Encoding{name: "EUC-KR", charset: korean.EUCKR, guessed: true}

	// legacy is keyed by the detector's names. Rare sets are left out, as a few words often resemble one by chance.
	legacy = map[string]Encoding{
		"ISO-8859-1": western, "Windows-1252": western, "ISO-8859-9": western, "Windows-1254": western,
		"SHIFT_JIS": shiftJIS, "CP932": shiftJIS, "GB2312": gbk, "Big5": big5, "EUC-KR": eucKR, "CP949": eucKR,
		"EUC-JP":       {name: "EUC-JP", charset: japanese.EUCJP, guessed: true},
		"KOI8-R":       {name: "KOI8-R", charset: charmap.KOI8R, guessed: true},
		"Windows-1251": {name: "Windows-1251", charset: charmap.Windows1251, guessed: true},
	}
)

// guess names the likeliest character set of text that is not Unicode.
func guess(raw []byte) Encoding {
	sample := nonASCIIWords(raw)
	var likely []Encoding
	for _, result := range chardet.DetectAll(sample) {
		if enc, ok := legacy[result.Encoding]; ok {
			likely = append(likely, enc)
		}
	}
	likely = append(likely, shiftJIS) // the detector has no opinion on a few words of it
	if at := slices.IndexFunc(likely, func(e Encoding) bool { return e.reads(sample) }); at >= 0 {
		return likely[at]
	}
	return western
}

// nonASCIIWords is a sample for the detector, which would take the code around them for English. It repeats them,
// as the detector does not judge fewer than four characters.
func nonASCIIWords(raw []byte) []byte {
	var sample []byte
	for word := range bytes.FieldsSeq(raw) {
		first := slices.IndexFunc(word, func(b byte) bool { return b >= utf8.RuneSelf })
		if first >= 0 && len(sample) < sniffed {
			sample = append(append(sample, word...), ' ')
		}
	}
	return bytes.Repeat(sample, 1+64/max(len(sample), 1))
}

// reads reports whether every byte of raw is part of a character.
func (e Encoding) reads(raw []byte) bool { return !bytes.ContainsRune(e.Decode(raw), utf8.RuneError) }
