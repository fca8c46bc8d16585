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
		"GBK":             {saved(t, gbk.charset, "x = '成功'\n"), "x = '成功'\n"},
		"Big5":            {saved(t, big5.charset, "# 讀取設定檔案\n"), "# 讀取設定檔案\n"},
		"EUC-KR":          {saved(t, eucKR.charset, "# 설정 파일을 읽는다\n"), "# 설정 파일을 읽는다\n"},
		"KOI8-R":          {saved(t, charmap.KOI8R, "# Читает файл настроек\n"), "# Читает файл настроек\n"},
		"a stray byte":    {kana + "\xff", kana + "\uFFFD"},
	} {
		text, enc, ok := Decode([]byte(c.raw))
		if !ok || string(text) != c.want || !utf8.Valid(text) {
			t.Errorf("%s: read as %s: %q, %v", name, enc, text, ok)
		}
		if back, err := enc.Rewrite([]byte(c.raw), enc.Decode([]byte(c.raw))); err != nil || !bytes.Equal(back, []byte(c.raw)) {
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

// Whatever the guess, a change either gives the bytes that the true character set would, or is refused.
func TestNoWriteRestsOnAGuess(t *testing.T) {
	for text, charset := range map[string]encoding.Encoding{
		"成功表示": japanese.ShiftJIS, "成功 許可": big5.charset, "操作成功": gbk.charset, "성공": eucKR.charset, "успех": charmap.KOI8R,
	} {
		raw := saved(t, charset, "a = 1 # "+text+"\r\nb = '"+text+"'\nc\n") + "\xff\n"
		for name, guess := range legacy {
			shown := string(guess.Decode([]byte(raw)))
			for _, change := range [][2]string{{"a = 1", "a = 2"}, {"b = ", "\tb := "}, {"\nc\n", "\n"}} {
				got, err := guess.Rewrite([]byte(raw), []byte(strings.Replace(shown, change[0], change[1], 1)))
				if want := strings.Replace(raw, change[0], change[1], 1); err != nil || string(got) != want {
					t.Errorf("%s as %s: got %q, %v; want %q", text, name, got, err, want)
				}
			}
			if _, err := guess.Rewrite([]byte(raw), []byte(shown+text)); err == nil || !strings.Contains(err.Error(), guess.name) {
				t.Errorf("%s as %s: new text gave %v", text, name, err)
			}
		}
	}
}

func TestASecondByteIsNotEditedAsASCII(t *testing.T) {
	raw := []byte(saved(t, japanese.ShiftJIS, "x = '表'\n")) // its second byte is that of a backslash
	for _, instead := range []string{"/", `n`, ""} {
		changed := bytes.Replace(western.Decode(raw), []byte(`\`), []byte(instead), 1)
		if got, err := western.Rewrite(raw, changed); err == nil {
			t.Errorf("wrote %q", got)
		}
	}
}

func TestFirstLine(t *testing.T) {
	for text, want := range map[string]string{"": "", "one": "one", "\n \n  one \r\ntwo": "one"} {
		if got := FirstLine(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
