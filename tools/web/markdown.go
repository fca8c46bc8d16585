package web

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// Elements, by what becomes of them.
const (
	unread = " head script style noscript template svg canvas iframe object nav footer button select textarea dialog "
	blocks = " p table ul ol dl blockquote section article main header figure details hr "
	lines  = " div br tr dt dd summary caption figcaption address "
)

func among(elements string, n *html.Node) bool {
	return n.Type == html.ElementNode && strings.Contains(elements, " "+n.Data+" ")
}

// markdown keeps a page's title and the words, code and links of its main part.
func markdown(source string, base *url.URL) (string, error) {
	root, err := html.Parse(strings.NewReader(source)) // which bounds the depth
	if err != nil {
		return "", err
	}
	w := writer{base: base}
	for n := range root.Descendants() {
		if among(" main ", n) && !isHidden(n) {
			w.node(n)
			break
		}
	}
	if w.out.Len() == 0 {
		w.node(root)
	}
	for n := range root.Descendants() {
		if among(" title ", n) && among(" head ", n.Parent) && w.out.Len() > 0 {
			return "Title: " + oneLine(plain(n), 200) + "\n\n" + w.out.String(), nil
		}
	}
	return w.out.String(), nil
}

// writer holds back blank space and marks until a word follows, so that empty elements cost nothing.
type writer struct {
	out    bytes.Buffer
	base   *url.URL
	breaks int
	space  bool
	mark   string // opens the next line
}

func (w *writer) node(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		w.text(n.Data)
	case among(unread, n) || isHidden(n) || w.out.Len() > maxBody:
	case among(" pre ", n):
		w.gap(2)
		w.word("```\n" + strings.Trim(plain(n), "\n") + "\n```")
		w.gap(2)
	case among(" code ", n):
		if code := strings.TrimSpace(plain(n)); code != "" {
			w.word("`" + code + "`")
		}
	case among(" sup ", n):
		w.word("^")
		w.children(n)
	case among(" a ", n):
		w.link(n)
	case among(" h1 h2 h3 h4 h5 h6 ", n):
		w.block(n, 2, strings.Repeat("#", int(n.Data[1]-'0'))+" ")
	case among(" li ", n):
		w.block(n, 1, "- ")
	case among(" td th ", n):
		w.text(" | ")
		w.children(n)
	case among(blocks, n):
		w.block(n, 2, w.mark)
	case among(lines, n):
		w.block(n, 1, w.mark)
	default:
		w.children(n)
	}
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

func (w *writer) block(n *html.Node, breaks int, mark string) {
	w.gap(breaks)
	w.mark = mark
	w.children(n)
	w.mark = ""
	w.gap(breaks)
}

// link gives the address after the link's words, unless it stays on the page.
func (w *writer) link(n *html.Node) {
	href := strings.TrimSpace(attribute(n, "href"))
	if strings.HasPrefix(href, "#") && !strings.ContainsFunc(plain(n), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return // a heading's anchor
	}
	before := w.out.Len()
	w.children(n)
	target, err := w.base.Parse(href)
	if err != nil || w.out.Len() == before || target.Scheme != "http" && target.Scheme != "https" {
		return
	}
	target.Fragment = ""
	if address := target.String(); address != w.base.String() && len(address) <= 300 && !bytes.HasSuffix(w.out.Bytes(), []byte(address)) {
		w.out.WriteString(" (" + address + ")")
	}
}

func (w *writer) gap(breaks int) { w.breaks = max(w.breaks, breaks) }

func (w *writer) text(text string) {
	w.space = w.space || strings.TrimLeftFunc(text, unicode.IsSpace) != text
	if words := oneLine(text, len(text)); words != "" {
		w.word(words)
		w.space = strings.TrimRightFunc(text, unicode.IsSpace) != text
	}
}

func (w *writer) word(word string) {
	switch {
	case w.out.Len() == 0:
	case w.breaks > 0:
		w.out.WriteString(strings.Repeat("\n", w.breaks))
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(w.mark + word)
	w.breaks, w.space, w.mark = 0, false, ""
}

// plain is the text within n, with its blank space.
func plain(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode && !among(unread, inner.Parent) && !isHidden(inner.Parent) {
			text.WriteString(inner.Data)
		} else if among(" br ", inner) || among(" div ", inner) && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func isHidden(n *html.Node) bool {
	return attribute(n, "aria-hidden") == "true" || attribute(n, "role") == "navigation" ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
