package markup

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/lode/lode/internal/testkit/proptest"
)

func TestHTML(t *testing.T) {
	const rest = ` target="_blank" rel="noopener noreferrer">`
	for text, want := range map[string]string{
		"## *a* <i>":                    "<h2><em>a</em> &lt;i&gt;</h2>",
		"3. a\n   - b\n4. c\n\n> d":     `<ol><li value="3"><p>a</p><ul><li><p>b</p></li></ul></li><li value="4"><p>c</p></li></ol><blockquote><p>d</p></blockquote>`,
		"![a](https://b.c)":             `<p><a href="https://b.c" title="https://b.c"` + rest + "image: a</a></p>",
		"see https://b.c.":              `<p>see <a href="https://b.c" title="https://b.c"` + rest + "https://b.c</a>.</p>",
		"[a](java&#115;cript:b) [c](d)": "<p>a (javascript:b) c (d)</p>",
		"```golang\nif a<b\n```":        `<pre class="markup-code"><code><span class="m-keyword">if</span> a&lt;b</code></pre>`,
	} {
		if got := HTML(text); got != `<div class="markup">`+want+"</div>" {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
	if got := DiffHTML(sample(t, "change.diff")); !strings.Contains(got, "<mark>sendAgain</mark>") || !strings.Contains(got, `data-line="121"`) {
		t.Errorf("got %s", got)
	}
}

func TestHTMLIsBalancedAndInert(t *testing.T) {
	const tags = " div span p br hr h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code mark em strong del a input table thead tbody tr th td "
	const attributes = " class href title target rel value type aria-label disabled checked data-line "
	reply := sample(t, "reply.md")
	proptest.Check(t, 300, func(t *rapid.T) {
		text := oddText().Draw(t, "text")
		page := HTML(text+reply) + CodeHTML(text, "html", 1) + DiffHTML(text)
		var open []string
		for z := html.NewTokenizer(strings.NewReader(page)); z.Next() != html.ErrorToken; {
			token := z.Token()
			switch {
			case token.Type == html.TextToken && !strings.ContainsAny(token.Data, "\x1b\u202e\u009b"):
			case token.Type == html.EndTagToken && len(open) > 0 && open[len(open)-1] == token.Data:
				open = open[:len(open)-1]
			case token.Type != html.StartTagToken || !strings.Contains(tags, " "+token.Data+" "):
				t.Fatalf("%q within %v", token, open)
			case !slices.Contains([]string{"br", "hr", "input"}, token.Data):
				open = append(open, token.Data)
			}
			for _, a := range token.Attr {
				if !strings.Contains(attributes, " "+a.Key+" ") || a.Key == "href" && !strings.HasPrefix(a.Val, "http") {
					t.Fatalf("it has %s", token)
				}
			}
		}
		if len(open) > 0 {
			t.Fatalf("%v stay open", open)
		}
	})
}
