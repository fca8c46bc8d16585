package markup

import (
	"strings"
	"testing"
)

func TestAnExcerptIsColouredByWhatPrecedesIt(t *testing.T) {
	got := Excerpt{Text: "/* begun\nif <b>\n\n*/\nif x {}\n", Language: "go", First: 10, From: 11, To: 12, Mark: func(line string) [][2]int {
		if at := strings.Index(line, "<b>"); at >= 0 {
			return [][2]int{{at, at + 3}}
		}
		return nil
	}}.HTML()
	want := `<div class="markup-diff"><div class="m-row"><span class="m-number" data-line="11"></span><code><span class="m-comment">if </span><mark>&lt;b&gt;</mark></code></div>` +
		`<div class="m-row"><span class="m-number" data-line="12"></span><code><br></code></div></div>`
	if got != want {
		t.Errorf("got %s", got)
	}
}
