package secret

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzRedact(f *testing.F) {
	for _, text := range []string{`password = "hunter2-é9"`, "https://me:pa55word@localhost/a", "Authorization: Bearer abc123def456ghi789", "-----BEGIN PRIVATE" + " KEY-----\nAAAA", "gh" + "p_" + strings.Repeat("aB3", 12), "--token x9Kq2LmZ7vRt4WpY8sNc3BhJ6dFg1Ae5"} {
		f.Add(text, uint16(4))
	}
	const key = "known-0123"
	finder := Finder{}.With(key)
	f.Fuzz(func(t *testing.T, text string, cut uint16) {
		end := 0
		for _, m := range finder.Find(text) {
			if m.Start < end || m.End <= m.Start || m.End > len(text) || m.Kind == "" {
				t.Fatalf("%+v is empty or out of order", m)
			}
			end = m.End
		}
		if redacted := finder.Redact(text); utf8.ValidString(text) && !utf8.ValidString(redacted) || end == 0 && redacted != text {
			t.Errorf("it is redacted to %q", redacted)
		}
		at := int(cut) % (len(text) + 1)
		if redacted := finder.Redact(text[:at] + key + text[at:]); strings.Contains(redacted, key) {
			t.Errorf("the key shows in %q", redacted)
		}
	})
}
