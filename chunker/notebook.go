package chunker

import (
	"bytes"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// lineBreak stands for a line end within a line of a notebook's file.
const lineBreak = "⏎"

const (
	proseMark  = "# "
	kernelMark = proseMark + "kernel: "
	// pythonMagics are the cell magics under which Python still stands.
	pythonMagics = "time timeit capture prun debug memit writefile file cython python python3 px pyspark"
)

// IsNotebook reports the path of a Jupyter notebook.
func IsNotebook(file string) bool { return strings.EqualFold(path.Ext(file), ".ipynb") }

// Cells turns a notebook into a script: its cells' sources, each on the line that it has in the file, with prose as
// comments, like the cells that a magic gives to another language. A kernel other than Python is named on the first
// line. All other lines are empty. It reports false if src is no notebook.
func Cells(src []byte) ([]byte, bool) {
	src = bytes.TrimPrefix(src, []byte("\ufeff"))
	in := jsontext.NewDecoder(bytes.NewBuffer(src), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r := cellReader{src: src, in: in}
	hasCells, kernel := false, ""
	r.each('{', func() {
		switch r.text() {
		case "cells":
			hasCells = true
			r.each('[', r.cell)
		case "metadata":
			kernel = r.kernel()
		default:
			r.skip()
		}
	})
	r.advance(len(src))
	if name, ok := LanguageNamed(strings.TrimRight(kernel, "0123456789")); ok && name != "python" {
		header := kernelMark + name
		if !hasAnyPrefix(r.out, "\n") {
			header += lineBreak
		}
		r.out = append([]byte(header), r.out...)
	}
	return r.out, hasCells && !r.failed
}

type cellReader struct {
	src, out []byte
	in       *jsontext.Decoder
	written  int // the offset in src that out has reached
	failed   bool
}

// each calls read for every member of the object or array that comes next.
func (r *cellReader) each(open jsontext.Kind, read func()) {
	if r.in.PeekKind() != open {
		r.skip()
		return
	}
	r.text()
	for !r.failed && r.in.PeekKind() != jsontext.Kind(closerOf(byte(open))) {
		read()
	}
	r.text()
}

// kernel reads a notebook's metadata, which may name its language in two places.
func (r *cellReader) kernel() (language string) {
	r.each('{', func() {
		section := r.text()
		r.each('{', func() {
			if key := section + "." + r.text(); r.in.PeekKind() == '"' && listed("kernelspec.language language_info.name", []byte(key)) {
				language = r.text()
			} else {
				r.skip()
			}
		})
	})
	return language
}

func (r *cellReader) text() string {
	t, err := r.in.ReadToken()
	r.failed = r.failed || err != nil
	return t.String()
}

func (r *cellReader) skip() { r.failed = r.in.SkipValue() != nil || r.failed }

func (r *cellReader) cell() {
	type piece struct {
		text string
		end  int
	}
	var pieces []piece
	add := func() { pieces = append(pieces, piece{r.text(), int(r.in.InputOffset())}) }
	mark := ""
	r.each('{', func() {
		switch key := r.text(); {
		case key == "cell_type" && r.in.PeekKind() == '"':
			if r.text() != "code" {
				mark = proseMark
			}
		case key == "source" && r.in.PeekKind() == '"':
			add()
		case key == "source":
			r.each('[', add)
		default:
			r.skip()
		}
	})
	if len(pieces) > 0 {
		magic, ok := bytes.CutPrefix([]byte(pieces[0].text), []byte("%%"))
		if name := magic[:wordEnd(magic, 0)]; ok && len(name) > 0 && !listed(pythonMagics, name) {
			mark = proseMark
		}
	}
	for _, p := range pieces {
		r.advance(p.end)
		for line := range strings.Lines(p.text) {
			if len(r.out) > 0 && r.out[len(r.out)-1] != '\n' {
				r.out = append(r.out, lineBreak...)
			}
			line, _, _ = strings.Cut(line, ";base64,") // a picture that is pasted into prose
			r.out = append(append(r.out, mark...), strings.TrimRight(line, "\r\n")...)
		}
	}
}

func (r *cellReader) advance(to int) {
	r.out = append(r.out, bytes.Repeat([]byte{'\n'}, bytes.Count(r.src[r.written:to], []byte{'\n'}))...)
	r.written = to
}

// parseNotebook takes a notebook's file, or what Cells made of it.
func parseNotebook(text *lines) File {
	script, isJSON := Cells(text.src)
	if !isJSON {
		script = text.src
	}
	var lineOf []int // for each line of code, that of the file
	for n, line := range bytes.Split(script, []byte{'\n'}) {
		for range 1 + bytes.Count(line, []byte(lineBreak)) {
			lineOf = append(lineOf, n+1)
		}
	}
	code := newLines(bytes.ReplaceAll(script, []byte(lineBreak), []byte{'\n'}))
	symbols := nest(cellDefinitions(code), ".")
	attachComments(code, symbols)
	for i := range symbols {
		s := &symbols[i]
		s.StartLine, s.Line, s.EndLine = lineOf[s.StartLine-1], lineOf[s.Line-1], lineOf[s.EndLine-1]
	}
	return File{Language: notebook.name, Symbols: symbols, Chunks: cutAtCells(text, symbols, partition(text, symbols))}
}

// cellDefinitions hides prose, magics and shell commands from the kernel's language.
func cellDefinitions(script *lines) []Symbol {
	kernel := []byte("python")
	if rest, ok := bytes.CutPrefix(script.src, []byte(kernelMark)); ok {
		kernel = rest[:wordEnd(rest, 0)]
	}
	code := bytes.Clone(script.src)
	for line := range bytes.Lines(code) {
		mayEndString := string(kernel) == "python" && holdsAny(line, `"""`, "'''")
		if hasAnyPrefix(line, proseMark, "%", "!") && !mayEndString {
			blank(line)
		}
	}
	return languageFor(string(kernel), nil).definitions(&lines{code, script.starts})
}

// cutAtCells keeps the empty lines that stand for outputs out of chunks.
func cutAtCells(text *lines, symbols []Symbol, chunks []Chunk) (cut []Chunk) {
	const gap = "\n\n\n\n"
	for _, c := range chunks {
		for start, line := c.Start, c.StartLine; start < c.End; {
			piece := text.src[start:c.End]
			if i := bytes.Index(piece, []byte(gap)); i >= 0 {
				piece = piece[:i+1]
			}
			part := Chunk{line, line + bytes.Count(piece[:len(piece)-1], []byte{'\n'}), start, start + len(piece), c.Symbol}
			if c.Symbol >= 0 && (symbols[c.Symbol].StartLine > part.EndLine || symbols[c.Symbol].EndLine < line) {
				part.Symbol = -1
			}
			cut = append(cut, part)
			start = c.End - len(bytes.TrimLeft(text.src[part.End:c.End], "\n"))
			line = part.EndLine + 1 + start - part.End
		}
	}
	return cut
}
