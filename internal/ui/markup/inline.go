package markup

import (
	"net/url"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extended "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// phrase is clean text that is marked in one way. It may hold newlines.
type phrase struct {
	text                         string
	strong, emphasis, gone, code bool
	link                         string // only an address that is safe to follow
	address                      bool   // it tells where the link before it leads
}

// inlineParser knows no raw HTML, which therefore stays text.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 400)),
		parser.WithExtensions(extension.NewStrikethroughParser(), extension.NewLinkifyParser()))
})

// phrases reads the text of a paragraph, heading or cell. Its line ends are
// kept, as in a chat: models do not wrap their lines.
func phrases(text string) []phrase {
	r := phraseReader{source: []byte(clean(strings.Trim(text, " \t")))}
	r.children(inlineParser().Parse(r.source), phrase{})
	return r.phrases
}

// cellPhrases reads a table's row. Cells past the last column join it, so that none is lost.
func cellPhrases(row string, columns int) (cells [][]phrase) {
	texts := splitRow(row)
	if len(texts) > columns {
		texts = append(texts[:columns-1], strings.Join(texts[columns-1:], " | "))
	}
	for _, text := range texts {
		cell := phrases(text)
		for i, p := range cell {
			if !p.code && strings.Contains(p.text, "<br") { // a cell has no other way to end a line
				cell[i].text = strings.NewReplacer("<br>", "\n", "<br/>", "\n", "<br />", "\n").Replace(p.text)
			}
		}
		cells = append(cells, cell)
	}
	return cells
}

type phraseReader struct {
	source  []byte
	phrases []phrase
}

func (r *phraseReader) add(text string, as phrase) {
	if text = clean(text); text == "" { // again, for what entities stood for
		return
	}
	if n := len(r.phrases); n > 0 {
		if as.text = r.phrases[n-1].text; as == r.phrases[n-1] {
			r.phrases[n-1].text += text
			return
		}
	}
	as.text = text
	r.phrases = append(r.phrases, as)
}

func (r *phraseReader) children(parent ast.Node, as phrase) {
	for n := range parent.Children() {
		r.node(n, as)
	}
}

func (r *phraseReader) node(n ast.Node, as phrase) {
	switch n := n.(type) {
	case *ast.Text:
		if r.add(n.Value.Value(r.source), as); n.SoftLineBreak() || n.HardLineBreak() {
			r.add("\n", as)
		}
	case *ast.CodeSpan:
		as.code = true
		r.add(n.Value.Value(r.source), as)
	case *ast.AutoLink:
		label := n.Label.Value(r.source)
		if as.link = followable(n.Destination.Value(r.source)); as.link == "" && strings.Contains(string(r.source), "<"+label+">") {
			label = "<" + label + ">" // as in Vec<std::string::String>
		}
		r.add(label, as)
	case *ast.Link:
		r.link(n, "", n.Destination.Value(r.source), as)
	case *ast.Image:
		r.link(n, "image: ", n.Destination.Value(r.source), as)
	case *ast.Strong:
		if name := r.specialName(n); name != "" {
			r.add(name, as)
			return
		}
		as.strong = true
		r.children(n, as)
	case *ast.Emphasis:
		as.emphasis = true
		r.children(n, as)
	case *extended.Strikethrough:
		as.gone = true
		r.children(n, as)
	default:
		r.children(n, as)
	}
}

// specialName gives a name such as __init__, which is seldom meant to be bold.
func (r *phraseReader) specialName(n *ast.Strong) string {
	if text, ok := n.FirstChild().(*ast.Text); ok && text.NextSibling() == nil && text.Pos() > 0 && r.source[text.Pos()-1] == '_' {
		if name := text.Value.Value(r.source); !strings.Contains(name, " ") {
			return "__" + name + "__"
		}
	}
	return ""
}

func (r *phraseReader) link(n ast.Node, lead, address string, as phrase) {
	label := phraseReader{source: r.source}
	as.link = followable(address)
	label.add(lead, as)
	if label.children(n, as); len(label.phrases) == 0 {
		label.add(address, as)
	}
	var words strings.Builder
	for _, p := range label.phrases {
		words.WriteString(p.text)
		r.add(p.text, p)
	}
	if address != "" && words.String() != strings.TrimPrefix(address, "mailto:") {
		r.add(" ("+address+")", phrase{address: true, link: as.link})
	}
}

// followable returns address if a page may link to it.
func followable(address string) string {
	u, err := url.Parse(address)
	if err == nil && clean(address) == address && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")) {
		return address
	}
	return ""
}
