package markup

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/lode/lode/internal/text/textsize"
)

const (
	maxNesting = 16  // deeper quotes and lists are text
	maxColumns = 100 // a wider table is text
)

type blockKind uint8

const (
	none blockKind = iota
	paragraph
	heading
	rule
	fenced
	indented
	table
)

// block is a leaf of a document, or a part of a long one.
type block struct {
	kind blockKind
	nesting
	lines      []string
	start, end int // its lines in the text that was parsed, with those that only hold marks

	spaced          bool // a blank line came before it
	continued, more bool // an earlier or a later part exists
	midLine         bool // the next part goes on in the same line

	level    int // of a heading
	language string
	head     string // of a table
	aligns   []alignment
}

// nesting is the quotes and list items around a block.
type nesting struct {
	within []*container // never changed, so that blocks can share it
	margin string       // begins a line that stays within them
	opener string       // opens them anew, with a line and an empty heading for each
}

// container is a quote or an item of a list.
type container struct {
	marker byte // '>', a bullet, or what follows a number
	number int
	task   byte       // ' ' or 'x', if it has a box
	first  *container // of its list
}

func (c *container) isQuote() bool   { return c.marker == '>' }
func (c *container) isOrdered() bool { return c.marker == '.' || c.marker == ')' }

// shared counts the containers that two blocks are both in.
func shared(a, b []*container) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// blockParser knows no raw HTML or link definitions, which therefore stay text.
var blockParser = sync.OnceValue(func() parser.Parser {
	var parsers []util.PrioritizedValue[parser.BlockParser]
	for i, p := range []parser.BlockParser{
		underlineParser{parser.NewSetextHeadingParser()}, parser.NewThematicBreakParser(),
		nestingParser{listParser{parser.NewListParser()}}, parser.NewListItemParser(),
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		nestingParser{parser.NewBlockquoteParser()}, parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized(p, i))
	}
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(parsers...))
})

// nestingParser opens nothing past maxNesting.
type nestingParser struct{ parser.BlockParser }

func (p nestingParser) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if len(containersOf(parent)) >= maxNesting {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, r, pc)
}

// underlineParser wants three marks, and makes no heading of a paragraph that is partly printed.
type underlineParser struct{ parser.BlockParser }

func (p underlineParser) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := r.PeekLine()
	above := pc.LastOpenedBlock().Node
	if len(bytes.TrimSpace(line)) < 3 || !ast.IsParagraph(above) || r.Source()[position(above)] == goesOn[0] {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, r, pc)
}

// listParser accepts two things that models write and CommonMark does not allow.
type listParser struct{ parser.BlockParser }

// Open lets a list that starts past 1 follow a paragraph at once. A larger number may be a year that ends a sentence.
func (p listParser) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := r.PeekLine()
	if words := strings.Fields(string(line)); len(words) > 1 && len(words[0]) <= len("99.") {
		parent = nil // by which the parser would see that it interrupts a paragraph
	}
	return p.BlockParser.Open(parent, r, pc)
}

// Continue nests a bullet in a numbered item though it is indented by only two columns.
func (p listParser) Continue(list ast.Node, r text.Reader, pc parser.Context) parser.State {
	line, _ := r.PeekLine()
	indent, at := util.IndentWidth(line, r.LineOffset())
	isBullet := bytes.HasPrefix(line[at:], []byte("- ")) || bytes.HasPrefix(line[at:], []byte("* "))
	if item := list.LastChild().(*ast.ListItem); isBullet && indent >= 2 && list.(*ast.List).IsOrdered() {
		item.SetOffset(min(item.Offset(), indent))
	}
	return p.BlockParser.Continue(list, r, pc)
}

// containersOf lists the quotes and items that are n or hold it, the outermost first.
func containersOf(n ast.Node) (nodes []ast.Node) {
	for ; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindBlockquote || n.Kind() == ast.KindListItem {
			nodes = append(nodes, n)
		}
	}
	slices.Reverse(nodes)
	return nodes
}

// window is the lines that follow a block, parsed within that block's containers.
type window struct {
	before nesting
	source []byte
}

// lineOf counts from the first line after the opener.
func (w window) lineOf(offset int) int {
	return bytes.Count(w.source[:offset], []byte("\n")) - len(w.before.within)
}

// position is where a node begins. goldmark's Pos is -1 for a paragraph of one line.
func position(n ast.Node) int {
	if p, ok := n.(*ast.Paragraph); ok {
		return p.Source()[0].Start
	}
	return n.Pos()
}

// firstBlock parses lines that follow a block nested as before. Its kind is none if they are all blank.
func firstBlock(before nesting, lines []string) (b block) {
	w := window{before, []byte(before.opener + strings.Join(lines, "\n") + "\n")}
	var leaves []ast.Node
	_ = ast.Walk(blockParser().Parse(w.source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		_, isBlock := n.(ast.BlockNode)
		_, isBranch := n.FirstChild().(ast.BlockNode)
		if entering && isBlock && !isBranch && n.Parent() != nil && w.lineOf(position(n)) >= 0 {
			leaves = append(leaves, n)
		}
		return ast.WalkContinue, nil
	})
	if len(leaves) == 0 {
		return block{nesting: before}
	}
	b = w.leaf(leaves[0])
	if b.kind == fenced && len(leaves) == 1 && b.end < len(lines) && strings.ContainsAny(lines[b.end], "`~") {
		b.end++ // the closing fence
		b.more = false
	}
	b.nesting, b.spaced = w.nest(leaves[0]), b.start > 0
	b.readTask(leaves[0])
	return b
}

// leaf reads a node that holds no block. It sets more if a further line could belong to it.
func (w window) leaf(n ast.Node) block {
	b := block{kind: paragraph, start: w.lineOf(position(n)), more: true}
	segments, marks := n.(ast.BlockNode).Source(), 0
	switch n := n.(type) {
	case *ast.ThematicBreak:
		b.kind, b.more = rule, false
	case *ast.Heading:
		b.kind, b.level, b.more = heading, n.Level, false
		if n.HeadingKind == ast.HeadingKindSetext {
			b.start, marks = w.lineOf(segments[0].Start), 1
		}
	case *ast.CodeBlock:
		b.kind, segments = indented, n.Value.Segments()
		if n.CodeBlockKind == ast.CodeBlockKindFenced {
			b.kind, marks = fenced, 1
		}
		isGap := func(r rune) bool { return strings.ContainsRune(" \t,:{}", r) }
		if words := strings.FieldsFunc(n.Info.Value(w.source), isGap); len(words) > 0 {
			b.language = words[0]
		}
	}
	for _, segment := range segments {
		line := strings.TrimSuffix(string(segment.Bytes(w.source)), "\n")
		b.lines = append(b.lines, strings.TrimPrefix(line, goesOn))
	}
	b.end = b.start + max(len(b.lines)+marks, 1)
	if b.kind == paragraph || b.kind == heading {
		b.readTable()
	}
	return b
}

// nest gives the containers of a leaf. Those that the opener stands for keep their identity.
func (w window) nest(leaf ast.Node) (in nesting) {
	for depth, n := range containersOf(leaf) {
		c, mark, margin := &container{marker: '>'}, "> ", "> "
		if item, ok := n.(*ast.ListItem); ok {
			rest := string(w.source[item.Pos():])
			digits := leading(rest, "0123456789")
			c.marker = rest[digits]
			c.number, _ = strconv.Atoi(rest[:digits]) // a bullet has none
			gap := min(max(item.Offset()-digits-1, 1), tabWidth)
			mark, margin = spaces(item.Offset()-digits-1-gap)+rest[:digits+1]+spaces(gap), spaces(item.Offset())
		}
		c.first = c
		if w.lineOf(n.Pos()) < 0 {
			c = w.before.within[depth]
		} else if !c.isQuote() && n.PreviousSibling() != nil {
			previous := w.before.within[depth]
			c.first, c.number = previous.first, max(c.number, previous.number+1)
		}
		in = nesting{append(in.within, c), in.margin + margin, in.opener + in.margin + mark + "#\n"}
	}
	return in
}

// readTask takes the box off the paragraph that begins an item.
func (b *block) readTask(leaf ast.Node) {
	if b.kind != paragraph || leaf.PreviousSibling() != nil || leaf.Parent().Kind() != ast.KindListItem || b.lines == nil {
		return
	}
	if box := textsize.Head(b.lines[0], 4); box == "[ ] " || box == "[x] " || box == "[X] " {
		b.within[len(b.within)-1].task, b.lines[0] = strings.ToLower(box)[1], b.lines[0][4:]
	}
}

// readTable makes a table of a paragraph that begins with one, and ends a paragraph that holds one.
// goldmark's own tables would drop the cells past the last column, and divide cells at a bar in code.
func (b *block) readTable() {
	for i := 1; i < len(b.lines); i++ {
		aligns := alignments(b.lines[i])
		if len(aligns) == 0 || len(aligns) > maxColumns || len(aligns) != len(splitRow(b.lines[i-1])) {
			continue
		}
		if i > 1 {
			b.kind, b.lines, b.end = paragraph, b.lines[:i-1], b.start+i-1
			return
		}
		rows := b.lines[2:]
		if end := slices.IndexFunc(rows, func(row string) bool { return !strings.Contains(row, "|") }); end >= 0 {
			rows = rows[:end]
		}
		b.kind, b.head, b.aligns, b.lines, b.end = table, b.lines[0], aligns, rows, b.start+2+len(rows)
		return
	}
}

// alignments reads the line under a table's head, and gives nil for any other.
func alignments(text string) (aligns []alignment) {
	if !strings.Contains(text, "|") || leading(text, "|:- \t") < len(text) {
		return nil
	}
	for _, c := range splitRow(text) {
		switch dashes := strings.Trim(c, ":"); {
		case dashes == "" || leading(dashes, "-") < len(dashes):
			return nil
		case !strings.HasSuffix(c, ":"):
			aligns = append(aligns, left)
		case c[0] == ':':
			aligns = append(aligns, centre)
		default:
			aligns = append(aligns, right)
		}
	}
	return aligns
}

// splitRow gives a row's cells. A bar in backticks divides none, since models seldom escape it.
func splitRow(text string) (cells []string) {
	text = strings.TrimPrefix(strings.Trim(text, " \t"), "|")
	paired, inCode, start := strings.Count(text, "`")%2 == 0, false, 0
	cut := func(end int) {
		cells, start = append(cells, strings.ReplaceAll(strings.Trim(text[start:end], " \t"), `\|`, "|")), end+1
	}
	for i := range len(text) {
		if text[i] == '`' {
			inCode = paired && !inCode
		} else if text[i] == '|' && !inCode && (i == 0 || text[i-1] != '\\') {
			cut(i)
		}
	}
	if start < len(text) {
		cut(len(text))
	}
	return cells
}
