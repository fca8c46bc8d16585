package exact

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa tells which lines a regular expression matches, in one table look-up for each byte. Package regexp takes some
// thirty times as long, as it also finds where. States are made as the text first needs them. A dfa is not safe for
// concurrent use.
type dfa struct {
	program *syntax.Prog
	table   []state // at state+byte, the next state; non-ASCII bytes always have unknown
	wide    map[wideStep]state
	states  map[string]state
	keys    []string // see intern

	visited []bool // by instruction; these two are scratch space
	targets []uint32
}

// state is where a row of the table begins.
type state uint32

type wideStep struct {
	from state
	by   rune
}

const (
	rowSize = 256

	unknown   state = 0
	matched   state = 1 // neither has a row of its own
	lineStart state = rowSize

	// With more than these, all are forgotten, which bounds memory for patterns such as a.{30}b.
	maxStates    = 1 << 14
	maxWideSteps = 1 << 18
)

func newDFA(program *syntax.Prog) *dfa {
	d := &dfa{program: program, visited: make([]bool, len(program.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.keys = append(d.table[:0], make([]state, rowSize)...), []string{""}
	d.states, d.wide = map[string]state{}, map[wideStep]state{}
	d.intern("\n")
}

func (d *dfa) isFull() bool { return len(d.keys) > maxStates || len(d.wide) > maxWideSteps }

// intern gives the state for a key: one byte that stands for the character before, as \b and ^ ask about that, and
// then the instructions that are waiting for the next.
func (d *dfa) intern(key string) state {
	s, ok := d.states[key]
	if !ok {
		s = state(len(d.table))
		d.states[key], d.keys, d.table = s, append(d.keys, key), append(d.table, make([]state, rowSize)...)
	}
	return s
}

// step works out where r leads. A match shows one character after its end, at the latest at the line feed.
func (d *dfa) step(from state, r rune) state {
	key := d.keys[from/rowSize]
	before, after := rune(key[0]), r
	if before == '\n' { // each line is a text of its own
		before = -1
	}
	if after == '\n' {
		after = -1
	}
	context := syntax.EmptyOpContext(before, after)
	clear(d.visited)
	d.targets = d.targets[:0]
	found := d.follow(uint32(d.program.Start), context, r)
	for rest := []byte(key[1:]); len(rest) > 0 && !found; rest = rest[4:] {
		found = d.follow(binary.LittleEndian.Uint32(rest), context, r)
	}
	next := []byte{' '}
	switch {
	case found:
		return matched
	case r == '\n':
		return lineStart
	case syntax.IsWordChar(r):
		next[0] = 'a'
	}
	slices.Sort(d.targets)
	for _, target := range slices.Compact(d.targets) {
		next = binary.LittleEndian.AppendUint32(next, target)
	}
	return d.intern(string(next))
}

// follow adds to targets where r leads from an instruction, and reports whether the pattern ends before r.
func (d *dfa) follow(at uint32, context syntax.EmptyOp, r rune) bool {
	for ; !d.visited[at]; at = d.program.Inst[at].Out {
		d.visited[at] = true
		switch inst := &d.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
			return false
		case syntax.InstAlt, syntax.InstAltMatch:
			if d.follow(inst.Arg, context, r) {
				return true
			}
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context != 0 {
				return false
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				d.targets = append(d.targets, inst.Out)
			}
			return false
		}
	}
	return false
}

// next is step, remembered, for the first character of text.
func (d *dfa) next(from state, text []byte) (to state, size int) {
	if b := text[0]; b < utf8.RuneSelf {
		if to = d.table[from+state(b)]; to == unknown {
			to = d.step(from, rune(b))
			d.table[from+state(b)] = to
		}
		return to, 1
	}
	r, size := utf8.DecodeRune(text)
	if to = d.wide[wideStep{from, r}]; to == unknown {
		to = d.step(from, r)
		d.wide[wideStep{from, r}] = to
	}
	return to, size
}

// lane is a run of whole lines that is being read.
type lane struct {
	at, end int
	state   state
	found   []int
}

// appendMatches adds to ends the offset of the line feed of each matching line in text[start:end], which ends in one.
//
// Each look-up must wait for the one before it. The text is therefore cut into four lanes that are read in step, so
// that the processor has four under way at once.
func (d *dfa) appendMatches(ends []int, text []byte, start, end int) []int {
	const minLaneBytes = 128
	if end-start < 4*minLaneBytes {
		lanes := [1]lane{{start, end, lineStart, ends}}
		d.finish(text, &lanes[0], lanes[:])
		return lanes[0].found
	}
	var lanes [4]lane
	for i := range lanes {
		cut := end
		if start < end {
			cut = lineEnd(text, start+(end-start-1)/(len(lanes)-i)) + 1
		}
		lanes[i], start = lane{at: start, end: cut, state: lineStart}, cut
	}
	for d.runTogether(text, &lanes) {
		for i := range lanes {
			if l := &lanes[i]; d.table[l.state+state(text[l.at])] <= matched {
				d.advance(text, l, lanes[:])
			}
		}
	}
	for i := range lanes {
		d.finish(text, &lanes[i], lanes[:])
		ends = append(ends, lanes[i].found...)
	}
	return ends
}

// runTogether moves all lanes until one ends, or needs advance. It reports the latter.
func (d *dfa) runTogether(text []byte, lanes *[4]lane) bool {
	n := len(text)
	for i := range lanes {
		n = min(n, lanes[i].end-lanes[i].at)
	}
	table, i := d.table, 0
	t0, t1, t2, t3 := text[lanes[0].at:][:n], text[lanes[1].at:][:n], text[lanes[2].at:][:n], text[lanes[3].at:][:n]
	s0, s1, s2, s3 := lanes[0].state, lanes[1].state, lanes[2].state, lanes[3].state
	for ; i < n; i++ {
		n0, n1, n2, n3 := table[s0+state(t0[i])], table[s1+state(t1[i])], table[s2+state(t2[i])], table[s3+state(t3[i])]
		if n0 <= matched || n1 <= matched || n2 <= matched || n3 <= matched {
			break
		}
		s0, s1, s2, s3 = n0, n1, n2, n3
	}
	lanes[0].state, lanes[1].state, lanes[2].state, lanes[3].state = s0, s1, s2, s3
	for k := range lanes {
		lanes[k].at += i
	}
	return i < n
}

// finish reads the rest of one lane.
func (d *dfa) finish(text []byte, l *lane, all []lane) {
	for l.at < l.end {
		table, s, at := d.table, l.state, l.at
		for _, b := range text[at:l.end] {
			next := table[s+state(b)]
			if next <= matched {
				break
			}
			s, at = next, at+1
		}
		if l.state, l.at = s, at; at < l.end {
			d.advance(text, l, all)
		}
	}
}

// advance takes a lane past what the table alone cannot: a new step, a run of wide characters, or a matching line.
func (d *dfa) advance(text []byte, l *lane, all []lane) {
	for {
		if d.isFull() {
			keys := d.keys
			d.reset()
			for i := range all {
				all[i].state = d.intern(keys[all[i].state/rowSize])
			}
		}
		next, size := d.next(l.state, text[l.at:])
		if next == matched {
			end := lineEnd(text, l.at)
			l.found, l.at, l.state = append(l.found, end), end+1, lineStart
			return
		}
		l.at, l.state = l.at+size, next
		if l.at == l.end || text[l.at] < utf8.RuneSelf {
			return
		}
	}
}

func lineEnd(text []byte, at int) int { return at + bytes.IndexByte(text[at:], '\n') }
