package retrieve

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve/thesaurus"
)

const (
	minTypoLetters, maxTypoLetters = 4, 24 // a shorter word is one slip away from too many others
	maxTypos                       = 4
)

// respelled is the query with each of its typos replaced by a word of the code that is a slip away, if there is one.
// It uses the view for searches of its own, so the query has to be ranked again.
func (q *Query) respelled(ctx context.Context, view View, typos []string) (*Query, error) {
	texts, err := q.textsWithSlips(ctx, view, typos)
	if err != nil {
		return nil, err
	}
	req := q.asked
	req.Query = q.Query
	for _, typo := range typos {
		if meant := firstSlip(typo, texts); meant != "" {
			req.Query = replaceWord(req.Query, typo, meant)
		}
	}
	respelled := parseQuery(req)
	respelled.spellChecked = true
	if req.Query != q.Query {
		respelled.corrected = req.Query
	}
	if q.isWord == nil { // a model that reads any text makes as much of a typo, and more of a rare word
		respelled.vector = q.vector
	}
	return respelled, nil
}

// textsWithSlips searches for the query with every spelling of its typos at once, and gives the best pieces' texts
// in order. The other words so decide among the spellings, and the texts have whole words where the index has stems.
func (q *Query) textsWithSlips(ctx context.Context, view View, typos []string) (texts []string, err error) {
	const mostPieces = 20
	spellings, probe := &Query{Request: q.asked}, parseQuery(q.asked)
	spellings.Mode, probe.Mode = BM25, BM25
	for _, stem := range slipStems(typos) {
		spellings.Terms = append(spellings.Terms, Term{Text: stem, Count: 1, InTitle: true})
	}
	if _, err := view.Rank(ctx, spellings); err != nil { // for their statistics
		return nil, err
	}
	for _, t := range spellings.Terms {
		if !spellings.Lacks(&t) && !probe.has(t.Text) {
			probe.Terms = append(probe.Terms, t)
		}
	}
	arms, err := view.Rank(ctx, probe)
	if err != nil {
		return nil, err
	}
	candidates := fuse(probe, arms)
	candidates = candidates[:min(len(candidates), 2*firstFew)]
	if err := view.Describe(ctx, probe, candidates); err != nil {
		return nil, err
	}
	var pieces []Choice
	for _, c := range candidates {
		for i := range c.Pieces {
			pieces = append(pieces, Choice{File: c, Piece: &c.Pieces[i]})
		}
	}
	slices.SortStableFunc(pieces, func(a, b Choice) int { return cmp.Compare(b.Piece.BM25, a.Piece.BM25) })
	for _, p := range pieces[:min(len(pieces), mostPieces)] {
		if text, err := p.File.Text(); err == nil { // the search itself reports a file that cannot be read
			texts = append(texts, text[p.Piece.Start:p.Piece.End])
		}
	}
	return texts, nil
}

// firstSlip is the commonest word that is a slip away from typo, in the first of the texts that has one.
func firstSlip(typo string, texts []string) (meant string) {
	for _, text := range texts {
		counts := map[string]int{}
		for _, identifier := range words.Identifiers(text) {
			for _, word := range words.Split(nil, identifier) {
				if isSlip(typo, word) {
					counts[word]++
					if counts[word] > counts[meant] {
						meant = word
					}
				}
			}
		}
		if meant != "" {
			break
		}
	}
	return meant
}

// isSlip reports that typo may be word, mistyped once. Among short words, one that has another letter
// in it is likelier a word of its own, as morse is beside more.
func isSlip(typo, word string) bool {
	const short = 5
	hasOwnLetter := strings.ContainsFunc(typo, func(letter rune) bool { return !strings.ContainsRune(word, letter) })
	return len(word) >= minTypoLetters && words.Distance(word, typo) == 1 && (len(typo) > short || !hasOwnLetter)
}

// Lacks reports that no file's text has a term, as far as the statistics tell.
func (q *Query) Lacks(t *Term) bool { return t.FileIDF >= IDF(0, q.Corpus.Files) }

// typos lists the query's words that neither the code nor the language has.
func (q *Query) typos(best []*Candidate) (typos []string) {
	if q.spellChecked || q.Mode == Dense {
		return nil
	}
	for _, identifier := range words.Identifiers(q.Query) {
		for _, word := range words.Split(nil, identifier) {
			stem := words.Stem(word)
			term := slices.IndexFunc(q.Terms, func(t Term) bool { return t.Text == stem })
			found := func(c *Candidate) bool { // a cluster's statistics are those of a sample
				return slices.ContainsFunc(c.Hits, func(h Hit) bool { return int(h.Term) == term })
			}
			switch {
			case len(word) < minTypoLetters || len(word) > maxTypoLetters || strings.Trim(word, alphabet) != "":
			case term < 0 || !q.Lacks(&q.Terms[term]) || slices.ContainsFunc(best, found):
			case q.isWord != nil && q.isWord(word) || thesaurus.Has(stem):
			case len(typos) < maxTypos && !slices.Contains(typos, word):
				typos = append(typos, word)
			}
		}
	}
	return typos
}

const alphabet = "abcdefghijklmnopqrstuvwxyz"

// slipStems lists the stems of what the typos become when two letters are swapped, or one is added, changed or dropped.
func slipStems(typos []string) (stems []string) {
	for _, typo := range typos {
		for i := range len(typo) + 1 {
			head, tail, rest := typo[:i], typo[i:], typo[min(i+1, len(typo)):]
			stems = append(stems, head+rest)
			if len(tail) > 1 {
				stems = append(stems, head+tail[1:2]+tail[:1]+tail[2:])
			}
			for _, letter := range alphabet {
				stems = append(stems, head+string(letter)+tail, head+string(letter)+rest)
			}
		}
	}
	stems = slices.DeleteFunc(stems, func(word string) bool { return len(word) < minTypoLetters })
	for i, word := range stems {
		stems[i] = words.Stem(word)
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// replaceWord replaces a word, in the case that it was typed in, wherever it is an identifier or a part of one.
func replaceWord(text, word, with string) string {
	var out strings.Builder
	done := 0
	for at, identifier := range words.Identifiers(text) {
		i := strings.Index(strings.ToLower(identifier), word)
		if i < 0 || !slices.Contains(words.Split(nil, identifier), word) || !strings.EqualFold(word, identifier[i:min(i+len(word), len(identifier))]) {
			continue
		}
		typed, spelled := identifier[i:][:len(word)], with
		if typed == strings.ToUpper(typed) {
			spelled = strings.ToUpper(with)
		} else if unicode.IsUpper(rune(typed[0])) {
			spelled = strings.ToUpper(with[:1]) + with[1:]
		}
		out.WriteString(text[done:at+i] + spelled)
		done = at + i + len(word)
	}
	return out.String() + text[done:]
}
