package index

import (
	"slices"

	"github.com/lode/lode/chunker"
)

var kinds = []chunker.Kind{
	chunker.Function, chunker.Method, chunker.Type, chunker.Module, chunker.Variable,
	chunker.Macro, chunker.Extension, chunker.Prototype, chunker.Heading,
}

// encodeOutline stores positions as differences, and each name as what it does
// not share with the name before.
func encodeOutline(w *writer, f chunker.File) {
	w.number(len(f.Chunks))
	var chunk chunker.Chunk
	for _, c := range f.Chunks {
		for _, n := range [...]int{c.StartLine - chunk.EndLine, c.EndLine - c.StartLine, c.Start - chunk.End, c.End - c.Start, c.Symbol - chunk.Symbol} {
			w.number(n)
		}
		chunk = c
	}
	w.number(len(f.Symbols))
	var symbol chunker.Symbol
	for _, s := range f.Symbols {
		shared := 0
		for shared < min(len(s.Name), len(symbol.Name)) && s.Name[shared] == symbol.Name[shared] {
			shared++
		}
		for _, n := range [...]int{slices.Index(kinds, s.Kind), s.Depth, s.StartLine - symbol.StartLine, s.Line - s.StartLine, s.EndLine - s.Line, shared} {
			w.number(n)
		}
		w.text(s.Name[shared:])
		symbol = s
	}
}

func decodeOutline(r *reader) (f chunker.File) {
	f.Chunks = make([]chunker.Chunk, r.number())
	var c chunker.Chunk
	for i := range f.Chunks {
		c.StartLine = c.EndLine + r.number()
		c.EndLine = c.StartLine + r.number()
		c.Start = c.End + r.number()
		c.End = c.Start + r.number()
		c.Symbol += r.number()
		f.Chunks[i] = c
	}
	f.Symbols = make([]chunker.Symbol, r.number())
	var s chunker.Symbol
	for i := range f.Symbols {
		s.Kind, s.Depth = kinds[r.number()], r.number()
		s.StartLine += r.number()
		s.Line = s.StartLine + r.number()
		s.EndLine = s.Line + r.number()
		s.Name = s.Name[:r.number()] + r.text()
		f.Symbols[i] = s
	}
	return f
}
