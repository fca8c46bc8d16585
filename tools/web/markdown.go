package web

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

const (
	maxLink    = 300 // bytes of an address that is worth its tokens
	maxNesting = 8   // of lists and quotes, each of which lengthens every line within it

	unread = "head script style link meta noscript template svg canvas iframe object img nav footer " +
		"button input select textarea dialog"
)

// markdown keeps a page's title and the words, code and links of its main part.
func markdown(source string, address *url.URL) (string, error) {
	root, err := html.Parse(strings.NewReader(source)) // which bounds the depth
	if err != nil {
		return "", err
	}
	title := dom.FindFirstNode(root, func(n *html.Node) bool { return among("title", n) && among("head", n.Parent) })
	prune(root, address, 0)
	main := dom.FindFirstNode(root, func(n *html.Node) bool { return among("main", n) })
	if main != nil && strings.TrimSpace(dom.CollectText(main)) != "" {
		root = main
	}
	text, err := newConverter().ConvertNode(root)
	if title == nil || len(text) == 0 {
		return string(text), err
	}
	return "Title: " + oneLine(dom.CollectText(title), 200) + "\n\n" + string(text), err
}

// newConverter escapes nothing, since a model reads the text as it stands and may copy code from it.
func newConverter() *converter.Converter {
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip))))
	// The base plugin writes angle brackets as entities whatever the mode. These two undo just that.
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		return html.EscapeString(strings.Map(controlToSpace, text))
	}, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		return html.UnescapeString(text)
	}, converter.PriorityLate)
	return c
}

func controlToSpace(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// prune takes out of parent what is hidden or is no content, and simplifies what would cost many tokens.
func prune(parent *html.Node, address *url.URL, nesting int) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		inner := nesting
		switch {
		case n.Type == html.CommentNode || among(unread, n) || isHidden(n) || isHeadingAnchor(n):
			// An empty element stays, as the converter takes quadratic time to join neighbouring texts.
			dom.ReplaceNode(n, &html.Node{Type: html.ElementNode, Data: "wbr"})
			continue
		case among("a", n):
			n.Attr = []html.Attribute{{Key: "href", Val: linkTarget(n, address)}}
		case among("sup", n):
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: "^"}, n.FirstChild)
		case among("td th", n): // a Markdown table holds no blocks, and pads every row to the longest
			n.Data = "span"
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: " | "}, n.FirstChild)
		case among("tr", n):
			n.Data = "span"
			n.AppendChild(&html.Node{Type: html.ElementNode, Data: "br"})
		case among("ul ol blockquote", n):
			inner++
			if inner > maxNesting {
				n.Data = "div"
			}
		}
		prune(n, address, inner)
	}
}

// linkTarget is where a link leads, or "" if that is this page or nothing that can be fetched.
func linkTarget(link *html.Node, page *url.URL) string {
	target, err := page.Parse(strings.TrimSpace(attribute(link, "href")))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return ""
	}
	target.Fragment = ""
	address := target.String()
	if address == page.String() || len(address) > maxLink || address == dom.CollectText(link) {
		return ""
	}
	return address
}

func isHeadingAnchor(n *html.Node) bool {
	return among("a", n) && strings.HasPrefix(attribute(n, "href"), "#") &&
		!strings.ContainsFunc(dom.CollectText(n), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func isHidden(n *html.Node) bool {
	hidden, has := dom.GetAttribute(n, "hidden")
	return has && hidden != "until-found" || attribute(n, "aria-hidden") == "true" || attribute(n, "role") == "navigation"
}

func attribute(n *html.Node, name string) string { return dom.GetAttributeOr(n, name, "") }

// among reports whether n is one of the elements, whose names have spaces between them.
func among(elements string, n *html.Node) bool {
	return n.Type == html.ElementNode && strings.Contains(" "+elements+" ", " "+n.Data+" ")
}
