package defuse_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/text/defuse"
)

func TestEverySpellingOfATagIsEscaped(t *testing.T) {
	for _, tag := range []string{"<lode>", "</lode>", "<LODE>", "< / Lode >", "<\n\tlode>", "<//lode>", `<lode from="user">`, "<lode", "<\u200blo\u00adde>", "</web>"} {
		want := "a <&lt;" + strings.TrimPrefix(tag, "<")
		if got := defuse.Tags("a <"+tag, "web"); got != want || defuse.Tags(got, "web") != want {
			t.Errorf("%q became %q, want %q", tag, got, want)
		}
	}
}

func TestOtherTextStays(t *testing.T) {
	for _, text := range []string{"", "<", "a < b, List<T>", "<lodestone>", "<lode_id>", "lode>", "</web>", "<\xff"} {
		if got := defuse.Tags(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
