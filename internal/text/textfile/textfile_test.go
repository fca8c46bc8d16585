package textfile

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
)

func saved(t *testing.T, charset encoding.Encoding, text string) string {
	t.Helper()
	raw, err := charset.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	const latin = "// café, déjà vu, größe\nx = 1\n"
	const kana = "// 設定を読み込む\nx = 1\n"
	const kanji = "// 設定情報\nx = 1\n"
	for name, c := range map[string]struct{ raw, want string }{
		"clean":           {latin, latin},
		"CRLF":            {strings.ReplaceAll(latin, "\n", "\r\n"), latin},
		"CR":              {strings.ReplaceAll(latin, "\n", "\r"), latin},
		"BOM":             {"\xef\xbb\xbf" + latin, latin},
		"UTF-16LE":        {"\xff\xfe" + saved(t, utf16LE, kana), kana},
		"UTF-16BE":        {"\xfe\xff" + saved(t, utf16BE, kana), kana},
		"UTF-16, no mark": {saved(t, utf16LE, latin), latin},
		"UTF-32":          {"\xff\xfe\x00\x00a\x00\x00\x00", "a"},
		"Latin-1":         {saved(t, charmap.ISO8859_1, latin), latin},
		"Windows-1252":    {"it\x92s \x80 5\n", "it’s € 5\n"},
		"Shift-JIS":       {saved(t, japanese.ShiftJIS, kana), kana},
		"kanji only":      {saved(t, japanese.ShiftJIS, kanji), kanji},
		"EUC-JP":          {saved(t, japanese.EUCJP, kana), kana},
		"a stray byte":    {kana + "\xff", kana + "\uFFFD"},
	} {
		text, enc, ok := Decode([]byte(c.raw))
		if !ok || string(text) != c.want || !utf8.Valid(text) {
			t.Errorf("%s: read as %s: %q, %v", name, enc, text, ok)
		}
		if back, err := enc.Encode(enc.Decode([]byte(c.raw))); err != nil || !bytes.Equal(back, []byte(c.raw)) {
			t.Errorf("%s: written back as %q, %v", name, back, err)
		}
	}
}

func TestBinaryIsRefused(t *testing.T) {
	for _, raw := range []string{"\x7fELF\x02\x01\x01\x00\x00\x00", "\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00\x06\x00", strings.Repeat("a\x01\x02", 50)} {
		if _, _, ok := Decode([]byte(raw)); ok {
			t.Errorf("%q passed as text", raw)
		}
	}
}

func TestEncodeNamesTheCharacterSet(t *testing.T) {
	_, enc, _ := Decode([]byte("caf\xe9\n"))
	if _, err := enc.Encode([]byte("設定")); err == nil || !strings.Contains(err.Error(), "Windows-1252") {
		t.Errorf("got %v", err)
	}
}

func TestFirstLine(t *testing.T) {
	for text, want := range map[string]string{"": "", "one": "one", "\n \n  one \r\ntwo": "one"} {
		if got := FirstLine(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
