package features

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// literal matches what a task spells as the code would: in quotes, with hyphens as an option has, or as a name.
var literal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"([^"\n]{4,80})"|\b([a-z]\w*(?:-[a-z]\w*)+|\w*[a-zA-Z0-9]_\w+|\w*[a-z][A-Z]\w*|[A-Z]\d{3,})\b`)
})

var backticked = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`([^`\n]{4,80})`") })

// literalsOf lists the first few of a task's literals. The index knows only their words, in any order and case.
func literalsOf(task string) (found []string) {
	const most = 48
	for _, groups := range slices.Concat(backticked().FindAllStringSubmatch(task, most), literal().FindAllStringSubmatch(task, 4*most)) {
		if text := strings.Join(groups[1:], ""); len(found) < most && !slices.Contains(found, text) {
			found = append(found, text)
		}
	}
	return found
}

// literalsIn has a bit set for each of literals that text holds.
func literalsIn(text string, literals []string) (bits uint64) {
	for i, l := range literals {
		if strings.Contains(text, l) {
			bits |= 1 << i
		}
	}
	return bits
}

// shareLiterals divides each literal among the pieces that hold it. Tests and docs take no share from the code.
func (p *pool) shareLiterals(held []uint64, rows []linked) {
	var holders [2][64]float64
	each := func(visit func(row *linked, holders *float64)) {
		for i, bits := range held {
			for bit := 0; bits != 0; bit, bits = bit+1, bits>>1 {
				if bits&1 != 0 {
					visit(&rows[i], &holders[min(p.pieces[i].file.Role, 1)][bit])
				}
			}
		}
	}
	each(func(_ *linked, holders *float64) { *holders++ })
	each(func(row *linked, holders *float64) { row.literals += 1 / *holders })
}
