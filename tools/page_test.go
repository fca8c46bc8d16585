package tools_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

func TestPagesJoinUpToTheText(t *testing.T) {
	for _, text := range []string{"", "short", strings.Repeat("a line\n", 900), strings.Repeat("x", 9000), strings.Repeat("日本語", 900)} {
		joined := ""
		for more := "go on"; more != ""; {
			page, next, err := tools.Page(text, len(joined), 200)
			if err != nil || !utf8.ValidString(page) || textsize.EstimateTokens(page+next) > 200 || page == "" && text != "" {
				t.Fatalf("at %d of %.9q: %q, %v", len(joined), text, page, err)
			}
			joined, more = joined+page, next
		}
		if joined != text {
			t.Errorf("the pages of %.9q have %d bytes, not %d", text, len(joined), len(text))
		}
	}
	for _, offset := range []int{-1, 5, 99} {
		if _, _, err := tools.Page("short", offset, 200); err == nil {
			t.Errorf("offset %d was taken", offset)
		}
	}
}
