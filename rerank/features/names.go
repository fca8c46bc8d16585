package features

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
)

// fileName says how a file's name matches the query.
type fileName struct {
	stem   string // see retrieve.Stem
	squash string // the stem in lower case, without separators

	whole      bool    // the query has all of the stem, as one term
	titleIDF   float64 // of the title's words that the stem has
	position   float64 // 1 if it has the title's first word, falling towards the last
	resembled  float64 // the share of the stem's words that only resemble one of the title
	similarity float64 // the cosine of stem and title
	folder     float64 // the idf of the title's words that the folders have
}

func (p *pool) matchNames() {
	stems := make([]string, len(p.files))
	for i, f := range p.files {
		f.name = p.matchName(f.Path)
		stems[i] = f.name.stem
	}
	if p.Similarity != nil {
		for i, cosine := range p.Similarity(stems) {
			p.files[i].name.similarity = float64(max(cosine, 0))
		}
	}
	for _, piece := range p.pieces {
		if piece.head().names.title > 0 {
			piece.spelled = p.spells(piece.owner().Base())
		}
	}
}

func (q *query) matchName(file string) (n fileName) {
	dir, stem := retrieve.Stem(file)
	n.stem, n.squash = stem, squash(stem)
	n.whole = q.byText[words.Stem(n.squash)] != nil

	stems := q.stems(stem)
	for _, stem := range stems {
		if t := q.byText[stem]; t != nil && t.InTitle {
			n.titleIDF += t.FileIDF
			if i := slices.Index(q.titleWords, t); i >= 0 {
				n.position = max(n.position, 1-float64(i)/float64(len(q.titleWords)))
			}
		} else if slices.ContainsFunc(q.titleWords, func(t *term) bool { return resembles(stem, t.Text) }) {
			n.resembled += 1 / float64(len(stems))
		}
	}
	for _, stem := range q.stems(dir) {
		if t := q.byText[stem]; t != nil && t.InTitle && !slices.Contains(stems, stem) {
			n.folder += t.PathIDF
		}
	}
	return n
}

// spells is the idf of a name's words that the title has, in whatever order,
// scaled down steeply for each that it lacks.
func (q *query) spells(name string) (idf float64) {
	found := 0.0
	q.words = words.Split(q.words[:0], name)
	for _, word := range q.words {
		if i := slices.IndexFunc(q.titleWords, func(t *term) bool { return strings.HasPrefix(word, t.root) && len(word) <= len(t.root)+6 }); i >= 0 {
			idf, found = idf+q.titleWords[i].NameIDF, found+1
		}
	}
	share := ratio(found, float64(len(q.words)))
	return idf * share * share
}

func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-. ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// creditTested credits a file with the match of the tests that are named after it.
func (p *pool) creditTested() {
	tested := map[string]float64{}
	for _, f := range p.files {
		if f.Role == retrieve.Test {
			subject := f.Place(squash(retrieve.TestSubject(f.name.stem)))
			tested[subject] = max(tested[subject], f.best(func(p *piece) float64 { return p.body.all }))
		}
	}
	for _, f := range p.files {
		f.testEcho = tested[f.Place(f.name.squash)] * is(f.Role == retrieve.Implementation)
	}
}

// mention says how the query names a file: by itself, in a stack trace, or in a link.
type mention struct {
	strength float64 // 1 with its folder, or if no other candidate has that name
	lines    []int
}

func (p *pool) matchMentions() {
	text := strings.ReplaceAll(p.Query.Query, `\`, "/")
	sharing := map[string]int{}
	for _, f := range p.files {
		sharing[path.Base(f.Path)]++
	}
	for _, f := range p.files {
		// A name without an ending is only a word, unless it is like Makefile or LICENSE.
		if base := path.Base(f.Path); strings.Contains(base, ".") || base != strings.ToLower(base) {
			f.mention = findMention(text, f.Path, sharing[base])
		}
	}
}

func findMention(text, file string, namesakes int) (m mention) {
	const maxMentions = 20
	dir, base := path.Split(file)
	for from, n := 0, 0; n < maxMentions; n++ {
		i := strings.Index(text[from:], base)
		if i < 0 {
			break
		}
		before := text[:from+i]
		from += i + len(base)
		switch after := text[from:]; {
		case endsInWord(before) || after != "" && isWordByte(after[0]):
			continue
		case strings.HasSuffix(before, path.Base(dir)+"/") || dir == "" && !strings.HasSuffix(before, "/"):
			m.strength = 1
		case strings.HasSuffix(before, "/") && dir != "": // a file of the same name elsewhere
			continue
		default:
			m.strength = max(m.strength, 1/float64(namesakes))
		}
		if line := lineNumberAt(text[from:]); line > 0 {
			m.lines = append(m.lines, line)
		}
	}
	return m
}

// lineNumberAt reads the line that follows a path in a trace or a link, or 0.
func lineNumberAt(after string) int {
	for _, lead := range []string{`", line `, "#L", ":", "(", " on line ", " line "} {
		if rest, ok := strings.CutPrefix(after, lead); ok {
			rest = rest[:min(len(rest), 8)]
			line, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
			return line
		}
	}
	return 0
}

func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

func endsInWord(s string) bool { return s != "" && (isWordByte(s[len(s)-1]) || s[len(s)-1] == '-') }
