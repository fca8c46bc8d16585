package features

import (
	"math"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/words"
)

// links say which pieces name which others. They join a query's candidates into a rough call graph, in any language.
type links struct {
	definitions []float32 // by name, how many pieces define it
	users       []float32 // by name, how many pieces have it in their code
}

// linked is a piece's place in that graph. Names are numbered from 1.
type linked struct {
	name     int32   // of what it mainly holds; 0 if that is nothing
	uses     []int32 // the other pieces' names that its code has, but for those that too many have
	literals float64 // its share of the task's literals
	branches float64 // the share of its lines that decide something
	prose    float64 // the share of its lines that are sentences, in a comment or a doc string
}

// maxUsers is the most pieces that may have a name for it to say anything of them.
const maxUsers = 60

func (p *pool) link() (links, []linked) {
	rows, used := make([]linked, len(p.pieces)), make([][]string, len(p.pieces))
	literals, held := literalsOf(p.Query.Query), make([]uint64, len(p.pieces))
	parallel.Ranges(len(p.pieces), 32, func(start, end int) {
		seen := map[string]bool{}
		for i := start; i < end; i++ {
			if text, err := p.pieces[i].file.Text(); err == nil {
				clear(seen)
				text = text[p.pieces[i].Start:p.pieces[i].End]
				used[i], held[i] = rows[i].read(text, seen), literalsIn(text, literals)
			}
		}
	})
	p.shareLiterals(held, rows)
	graph, numbers := links{[]float32{0}, []float32{0}}, map[string]int32{"": 0}
	number := func(name string) int32 {
		n, known := numbers[name]
		if !known {
			n, numbers[name] = int32(len(numbers)), int32(len(numbers))
			graph.definitions, graph.users = append(graph.definitions, 0), append(graph.users, 0)
		}
		return n
	}
	for i, piece := range p.pieces {
		rows[i].name = number(piece.owner().Base())
		graph.definitions[rows[i].name]++
		for _, name := range used[i] {
			n := number(name)
			graph.users[n]++
			rows[i].uses = append(rows[i].uses, n)
		}
	}
	for i := range rows {
		var kept []int32
		for _, n := range rows[i].uses {
			if n != rows[i].name && graph.users[n] <= maxUsers && graph.definitions[n] > 0 {
				kept = append(kept, n)
			}
		}
		rows[i].uses = kept
	}
	return graph, rows
}

// read takes the shares of a piece's lines, and lists the names in its code.
func (l *linked) read(text string, seen map[string]bool) (names []string) {
	lines := 0.0
	for line := range strings.Lines(text) {
		lines++
		if chunker.IsComment(line) || isSentence(line) {
			l.prose++
			continue
		}
		decides := false
		for _, name := range words.Identifiers(line) {
			decides = decides || name == "if" || name == "else" || name == "return" || name == "case" || name == "unless"
			if len(name) > 2 && !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
		l.branches += is(decides)
	}
	l.prose, l.branches = ratio(l.prose, lines), ratio(l.branches, lines)
	return names
}

func isSentence(line string) bool {
	return strings.Count(strings.TrimSpace(line), " ") >= 5 && !strings.ContainsAny(line, "=({;")
}

// flow is how much of some weight on pieces reaches each name.
type flow struct {
	defined []float64 // from the pieces that define it
	used    []float64 // from those that use it
}

func (g links) flow() flow {
	return flow{make([]float64, len(g.users)), make([]float64, len(g.users))}
}

func (f flow) add(from *linked, weight float64) {
	f.defined[from.name] += weight
	for _, n := range from.uses {
		f.used[n] += weight
	}
}

// callee is the weight of the pieces that use this one's name, shared among its definitions.
func (g links) callee(f flow, to *linked) float64 {
	return is(to.name != 0) * f.used[to.name] / float64(max(g.definitions[to.name], 1))
}

// caller is the weight of the pieces whose names this one uses, each shared among its users.
func (g links) caller(f flow, to *linked) (sum float64) {
	for _, n := range to.uses {
		sum += f.defined[n] / math.Sqrt(float64(g.users[n]*max(g.definitions[n], 1)))
	}
	return sum
}
