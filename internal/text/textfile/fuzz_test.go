package textfile

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/textsize"
)

func FuzzDecode(f *testing.F) {
	for _, raw := range []string{"a\r\nb\rc\n", "\xef\xbb\xbfé", "\xff\xfea\x00\r\x00", "\x00a\x00b", "\x00\x00\xfe\xff\x00\x00\x00a", "caf\xe9", "\x82\xa0\x82\xa2", "\xa4\xa2", "\x00\x01"} {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		given := bytes.Clone(raw)
		text, enc, ok := Decode(raw)
		if !bytes.Equal(raw, given) {
			t.Fatal("the input was changed")
		}
		if !ok {
			return
		}
		if !utf8.Valid(text) || bytes.ContainsRune(text, '\r') {
			t.Errorf("as %s, the text is %q", enc, text)
		}
		stored := enc.Decode(raw)
		if back, err := enc.Rewrite(raw, stored); (enc.guessed || !bytes.Contains(stored, []byte("\uFFFD"))) && (err != nil || !bytes.Equal(back, raw)) {
			t.Errorf("as %s, it is written back as %q: %v", enc, back, err)
		}
		if head := textsize.Head(string(text), len(text)/2); !utf8.ValidString(head) || !bytes.HasPrefix(text, []byte(head)) {
			t.Errorf("%q is no start of %q", head, text)
		}
	})
}
