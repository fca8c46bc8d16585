package markup

import (
	"slices"
	"strconv"
	"strings"
)

// container is a quote or an item of a list.
type container struct {
	marker byte // '>', a bullet, or what follows a number
	indent int  // of an item's text
	number int
	task   byte       // ' ' or 'x', if it has a box
	first  *container // of its list
}

func (c *container) isQuote() bool   { return c.marker == '>' }
func (c *container) isOrdered() bool { return c.marker == '.' || c.marker == ')' }

// continuing strips from a line the marks of the containers that it stays in, and
// counts them. short is the indent that the line lacks for the last of them.
func continuing(within []*container, text string) (rest string, kept, short int) {
	for _, c := range within {
		indent := indentOf(text)
		switch inner := dedent(text, indent); {
		case c.isQuote() && indent < tabWidth && strings.HasPrefix(inner, ">"):
			text = dedent(inner[1:], 1)
		case c.isQuote():
			return text, kept, short
		case inner == "" || indent >= c.indent:
			text = dedent(text, c.indent)
		case c.isOrdered() && indent >= 2 && (strings.HasPrefix(inner, "- ") || strings.HasPrefix(inner, "* ")):
			text, short = inner, c.indent-indent // too shallow for CommonMark, but meant to be nested
		default:
			return text, kept, short
		}
		kept++
	}
	return text, kept, short
}

// opening strips the marks of the containers that a line begins, and returns all that it is in.
func opening(before []*container, kept int, text string, inParagraph bool) (rest string, within []*container) {
	within = slices.Clip(before[:kept])
	for len(within) < maxNesting && indentOf(text) < tabWidth && !isRule(text) {
		c, rest := openContainer(text)
		// A sentence may wrap just before a dash, or a year that ends it.
		if c == nil || inParagraph && len(within) == kept && !c.isQuote() && (isBlank(rest) || c.number > 99) {
			break
		}
		if c.first = c; len(within) == kept && kept < len(before) && before[kept].marker == c.marker && !c.isQuote() {
			c.first, c.number = before[kept].first, max(c.number, before[kept].number+1)
		}
		text, within = rest, append(within, c)
	}
	return text, within
}

func openContainer(text string) (c *container, rest string) {
	indent := indentOf(text)
	text = dedent(text, indent)
	if strings.HasPrefix(text, ">") {
		return &container{marker: '>'}, dedent(text[1:], 1)
	}
	digits, markers := leading(text, "0123456789"), "-*+"
	if digits > 0 {
		markers = ".)"
	}
	if digits > 9 || leading(text[digits:], markers) != 1 {
		return nil, ""
	}
	rest = text[digits+1:]
	gap := indentOf(rest)
	if gap == 0 && rest != "" {
		return nil, ""
	}
	if gap > tabWidth || isBlank(rest) {
		gap = 1
	}
	c, rest = &container{marker: text[digits], indent: indent + digits + 1 + gap}, dedent(rest, gap)
	c.number, _ = strconv.Atoi(text[:digits]) // a bullet has none
	if box := rest[:min(len(rest), 4)]; box == "[ ] " || box == "[x] " || box == "[X] " {
		c.task, rest = box[1]|0x20, rest[4:]
	}
	return c, rest
}

// shared counts the containers that two blocks are both in.
func shared(a, b []*container) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
