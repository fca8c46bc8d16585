package features

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
)

// textMatch is what only a piece's text can tell.
type textMatch struct {
	text     string
	line     float64 // the idf of the title's words on the best line
	comments float64 // the share of lines that are comments
	verbatim float64 // see standsIn
	message  int     // see messageIn
	quotes   []uint64
	quoted   float64 // runs of words that the query has too, such as an error message
	used     float64 // how well the pieces match that use this one's name
}

const (
	piecesRead = 120
	quoteWords = 4
)

// matchTexts reads only the pieces that match best, as the index holds no text.
func (p *pool) matchTexts() {
	best := slices.DeleteFunc(slices.Clone(p.pieces), func(p *piece) bool { return p.body.all == 0 })
	rough := func(p *piece) float64 {
		return (p.body.all + p.names.all) * (1 + is(p.file.Role == retrieve.Implementation)/2)
	}
	slices.SortStableFunc(best, func(a, b *piece) int { return cmp.Compare(rough(b), rough(a)) })
	best = best[:min(len(best), piecesRead)]

	quoters := map[uint64]int{} // for each run of the query, the pieces that have it
	eachRun(p.Query.Query, func(run uint64) { quoters[run] = 0 })
	parallel.Ranges(len(best), 8, func(start, end int) {
		for _, piece := range best[start:end] {
			if text, err := piece.file.Text(); err == nil {
				piece.text = p.matchText(text[piece.Start:piece.End], quoters)
			}
		}
	})
	for _, piece := range best {
		for _, run := range piece.text.quotes {
			quoters[run]++
		}
	}
	for _, piece := range best {
		for _, run := range piece.text.quotes {
			piece.text.quoted += 1 / float64(quoters[run])
		}
	}
	p.followUses(best)
}

var seed = maphash.MakeSeed()

// eachRun gives a hash of each quoteWords words in a row.
func eachRun(text string, visit func(uint64)) {
	var window [quoteWords]uint64
	count := 0
	for _, identifier := range words.Identifiers(text) {
		copy(window[:], window[1:])
		window[quoteWords-1] = maphash.String(seed, identifier)
		count++
		if count >= quoteWords {
			visit(maphash.Comparable(seed, window))
		}
	}
}

func (p *pool) matchText(text string, runs map[uint64]int) textMatch {
	m := textMatch{text: text, message: p.messageIn(text)}
	m.verbatim = max(p.standsIn(text), is(2*m.message > strings.Count(p.Title, " ")))
	lines := 0.0
	for line := range strings.Lines(strings.ToLower(text)) {
		lines++
		m.comments += is(chunker.IsComment(line))
		onLine := 0.0
		for _, t := range p.titleWords {
			onLine += t.ChunkIDF * is(strings.Contains(line, t.root))
		}
		m.line = max(m.line, onLine)
	}
	m.comments /= lines
	if len(runs) > 0 {
		eachRun(text, func(run uint64) {
			if _, ok := runs[run]; ok && !slices.Contains(m.quotes, run) {
				m.quotes = append(m.quotes, run)
			}
		})
	}
	return m
}

// standsIn is 1 if text has the query as it was typed. Three plain words may be there by chance, and count only where
// they open a string. So does a flag, which counts for half without its dashes, and a name that nothing defines.
func (p *pool) standsIn(text string) (strength float64) {
	for _, flag := range p.flags {
		strength = max(strength, is(opensString(text, flag)), is(opensString(text, strings.TrimLeft(flag, "-")))/2)
	}
	if p.isLiteral {
		return max(strength, is(strings.Contains(text, p.Title)))
	}
	quotable := p.IsName() && !p.implemented || strings.Count(p.Title, " ") == 2
	return max(strength, is(quotable && opensString(text, p.Title)))
}

func opensString(text, phrase string) bool {
	for from := 0; phrase != ""; {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(phrase)
		if start > 0 && (text[start-1] == '"' || text[start-1] == '\'') && from < len(text) && !isWordByte(text[from]) && text[from] != '-' {
			return true
		}
	}
	return false
}

// followUses credits a definition with the match of the best pieces that use
// it, shared among all the definitions of its name.
func (p *pool) followUses(best []*piece) {
	const users = 20
	type use struct {
		match, definitions float64
		lastUser           *piece
	}
	uses := map[string]use{}
	for _, user := range best[:min(len(best), users)] {
		own := user.owner().Base()
		for line := range strings.Lines(user.text.text) {
			if chunker.IsComment(line) {
				continue
			}
			for _, name := range words.Identifiers(line) {
				if u := uses[name]; u.lastUser != user && name != own {
					uses[name] = use{match: u.match + user.body.all/best[0].body.all, lastUser: user}
				}
			}
		}
	}
	for _, f := range p.files {
		for i := range f.Symbols {
			if u, ok := uses[f.Symbols[i].Base()]; ok {
				u.definitions++
				uses[f.Symbols[i].Base()] = u
			}
		}
	}
	for _, target := range p.pieces {
		u := uses[target.owner().Base()]
		target.text.used = ratio(u.match, u.definitions)
	}
}
