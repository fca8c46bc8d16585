package chunker

import (
	"bytes"
	"unicode/utf8"
)

const (
	maxChunkBytes = 1500 // anything larger is split
	tinyBytes     = 160  // anything smaller joins a neighbour
	mergedBytes   = 800  // as long as the two stay within this
	maxLineBytes  = 4000 // a longer line is cut
)

// partitioner walks the symbols in order and cuts the text at their edges.
type partitioner struct {
	text    *lines
	symbols []Symbol
	next    int // the first symbol not yet placed
	chunks  []Chunk
}

func partition(text *lines, symbols []Symbol) []Chunk {
	p := partitioner{text: text, symbols: symbols}
	p.cut(1, text.count(), -1, 0)
	return mergeTiny(p.chunks, symbols)
}

// cut chunks lines first to last, which belong to owner, around the symbols at depth.
func (p *partitioner) cut(first, last, owner, depth int) {
	for p.next < len(p.symbols) && p.symbols[p.next].Depth >= depth {
		i, s := p.next, p.symbols[p.next]
		p.next++
		if s.Depth > depth || s.EndLine < first {
			continue
		}
		start := max(s.StartLine, first)
		p.split(first, start-1, owner)
		if s.Kind != Heading && p.text.size(start, s.EndLine) <= maxChunkBytes {
			p.split(start, s.EndLine, i)
		} else {
			p.cut(start, s.EndLine, i, depth+1)
		}
		first = s.EndLine + 1
	}
	p.split(first, last, owner)
}

// split chunks lines that have no structure left to follow.
func (p *partitioner) split(first, last, owner int) {
	for first, last = p.text.trim(first, last); first <= last; {
		end := last
		if p.text.size(first, last) > maxChunkBytes {
			end = p.bestBreak(first, last)
		}
		_, trimmedEnd := p.text.trim(first, end)
		p.add(first, trimmedEnd, owner)
		first, _ = p.text.trim(end+1, last)
	}
}

// bestBreak picks the last line of the chunk that begins at first: where the
// next line is least indented and opens a paragraph, and the parts are even.
func (p *partitioner) bestBreak(first, last int) int {
	total := p.text.size(first, last)
	even := total / (total/maxChunkBytes + 1)
	best, bestCost := first, 0
	for end := first; end < last && p.text.size(first, end) <= maxChunkBytes; end++ {
		size, next := p.text.size(first, end), p.text.trimmed(end+1)
		cost := 2*p.text.indent(end+1) + max(size-even, even-size)/60
		switch {
		case size < even/3 || len(next) == 0 || closesBlock(next):
			cost += 100
		case p.text.blank(end):
		case isComment(p.text.trimmed(end)):
			cost += 24
		case isComment(next):
			cost += 4
		default:
			cost += 12
		}
		if end == first || cost <= bestCost {
			best, bestCost = end, cost
		}
	}
	return best
}

func (p *partitioner) add(first, last, owner int) {
	start, end := p.text.starts[first-1], p.text.starts[last]
	for end-start > maxLineBytes {
		cut := start + maxLineBytes
		if space := bytes.LastIndexAny(p.text.src[cut-200:cut], " ,;"); space >= 0 {
			cut += space + 1 - 200
		}
		for n := 1; n < utf8.UTFMax && !utf8.RuneStart(p.text.src[cut]); n++ {
			cut--
		}
		p.chunks = append(p.chunks, Chunk{first, last, start, cut, owner})
		start = cut
	}
	p.chunks = append(p.chunks, Chunk{first, last, start, end, owner})
}

// mergeTiny joins tiny chunks to their neighbours. The result is named after
// its largest definition.
func mergeTiny(chunks []Chunk, symbols []Symbol) []Chunk {
	weight := func(c Chunk) int {
		if c.Symbol < 0 || symbols[c.Symbol].Line < c.StartLine {
			return 0
		}
		return c.End - c.Start
	}
	merged := chunks[:0]
	namedBy := 0
	for _, c := range chunks {
		if n := len(merged); n > 0 && belongTogether(merged[n-1], c, symbols) {
			previous := &merged[n-1]
			previous.End, previous.EndLine = c.End, c.EndLine
			if weight(c) > namedBy {
				previous.Symbol, namedBy = c.Symbol, weight(c)
			}
			continue
		}
		merged, namedBy = append(merged, c), weight(c)
	}
	return merged
}

func belongTogether(a, b Chunk, symbols []Symbol) bool {
	const closerBytes = 24 // no more than the brackets that end a block
	sizeA, sizeB := a.End-a.Start, b.End-b.Start
	switch {
	case a.EndLine == b.StartLine || b.End-a.Start > maxLineBytes:
		return false
	case b.Symbol >= 0 && symbols[b.Symbol].Kind == Heading:
		return a.StartLine == a.EndLine && sizeA < tinyBytes // a heading with no text of its own
	case a.Start == 0 && a.Symbol < 0 && sizeA >= tinyBytes && b.Symbol >= 0: // a licence and imports would bury what follows
		return false
	case sizeB <= closerBytes && (b.Symbol < 0 || symbols[b.Symbol].Line < b.StartLine):
		return true
	}
	return min(sizeA, sizeB) < tinyBytes && b.End-a.Start <= mergedBytes
}
