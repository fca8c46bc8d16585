package chunker

import (
	"cmp"
	"slices"
	"sort"
)

// head is a definition as words and brackets show it, without a grammar.
type head struct {
	Symbol
	bodyLine int // where its signature ends
}

// recovered adds to the symbols that a grammar found the heads that it missed. If the grammar met errors, it may have
// misjudged names and ends too, so then each head takes the place of what it made of that signature.
func recovered(symbols []Symbol, heads []head, misparsed bool) []Symbol {
	const near = 64 // bounds the work on a minified line
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return cmp.Compare(a.Line, b.Line) })
	matched, doubted := make([]bool, len(symbols)), make([]bool, len(symbols))
	var missed []Symbol
	for _, h := range heads {
		from := sort.Search(len(symbols), func(i int) bool { return symbols[i].Line >= h.StartLine })
		found := false
		for i := from; i < min(from+near, len(symbols)) && symbols[i].Line <= h.bodyLine; i++ {
			switch s := &symbols[i]; {
			case !misparsed:
				found = found || s.Line == h.Line || s.Base() == h.Base()
			case !found && !matched[i] && s.Base() == h.Base():
				found, matched[i] = true, true
				s.correct(h, symbols[:from])
			case h.Kind != Macro && h.Kind != Variable && h.bodyLine < h.EndLine:
				doubted[i] = true
			}
		}
		if !found {
			missed = append(missed, h.Symbol)
		}
	}
	kept := symbols[:0]
	for i, s := range symbols {
		if matched[i] || !doubted[i] {
			kept = append(kept, s)
		}
	}
	return append(kept, missed...)
}

// extendVariables adds what a grammar takes for a variable's neighbours, such as a getter on the next line.
func extendVariables(symbols []Symbol, heads []head) {
	ends := map[int]int{}
	for _, h := range heads {
		if h.Kind == Variable && h.Line < h.EndLine {
			ends[h.Line] = h.EndLine
		}
	}
	for i, s := range symbols {
		if s.Kind == Variable && s.Line == s.EndLine {
			symbols[i].EndLine = max(s.EndLine, ends[s.Line])
		}
	}
}

// correct gives a symbol the lines of its head. Annotations above stay, unless they reach into the symbols before.
func (s *Symbol) correct(h head, before []Symbol) {
	if len(before) > 0 && s.StartLine <= before[len(before)-1].Line {
		s.StartLine = h.StartLine
	}
	s.StartLine, s.EndLine = min(s.StartLine, h.StartLine), max(h.EndLine, s.Line)
	if h.Kind == Type || s.Kind == Type || h.Kind == Function && h.bodyLine < h.EndLine && s.Kind != Method {
		s.Kind = h.Kind
	}
}
