package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
)

// longSource is the size in tokens above which only the likely sentences of a message are read.
const longSource = 400

// source is a message of the user's or a plan that they approved, without secrets and pasted blocks.
type source struct {
	text, digest string
	time         time.Time
	plan         bool
}

// sources picks from h, newest first and up to so many tokens, the words that
// have not been read and may hold something lasting. It returns them in order.
func (s *Store) sources(v *view, h session.History, tokens int) (picked []source) {
	for _, e := range slices.Backward(h) {
		if e.Kind != session.Task && e.Kind != session.Steer && e.Kind != session.Agreed || e.Revised != 0 || !e.Time.After(v.learnAfter) {
			continue
		}
		text := s.secrets().Redact(strings.ReplaceAll(e.Text, "\r\n", "\n"))
		text = strings.TrimSpace(english().pasted.ReplaceAllString(text, "\n"))
		sum := sha256.Sum256([]byte(plain(text)))
		digest := hex.EncodeToString(sum[:8])
		if _, tried := s.tried.Load(digest); tried || v.hasRead(digest, e.Time) || slices.ContainsFunc(picked, func(p source) bool { return p.digest == digest }) {
			continue
		}
		text = likely(text, tokens)
		if text != "" {
			picked, tokens = append(picked, source{text, digest, e.Time, e.Kind == session.Agreed}), tokens-textsize.EstimateTokens(text)
		}
	}
	slices.Reverse(picked)
	return picked
}

// likely is a short text whole, and of a long one the sentences that may be
// lasting, up to so many tokens. It is empty if none is.
func likely(text string, tokens int) string {
	foreign := isForeign(text)
	var kept []string
	room := tokens
	for start := 0; start < len(text); {
		end := sentenceEnd(text, start)
		sentence := strings.TrimSpace(text[start:end])
		if size := textsize.EstimateTokens(sentence); size <= room && (foreign || english().lasting.MatchString(sentence) && !isQuestion(sentence)) {
			kept, room = append(kept, sentence), room-size
		}
		start = end
	}
	if kept != nil && textsize.EstimateTokens(text) <= min(longSource, tokens) {
		return text
	}
	return strings.Join(kept, "\n")
}

// isQuestion leaves out a polite request, such as "could you always ...?".
func isQuestion(sentence string) bool {
	return strings.HasSuffix(sentence, "?") && !slices.Contains(strings.Fields(plain(sentence)), "you")
}

// isForeign suspects another language than English, in which only the model can tell what is lasting.
func isForeign(text string) bool {
	fields := strings.Fields(strings.ToLower(text))
	if slices.ContainsFunc(fields, func(word string) bool { return len(word) > 2 && fillers()[word] || word == "to" || word == "of" }) {
		return false
	}
	return len(fields) > 4 || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
}

func sentenceEnd(text string, from int) int {
	if at := english().sentence.FindStringIndex(text[from:]); at != nil {
		return from + at[1]
	}
	return len(text)
}

// quoted finds quote in text, whatever its case and spacing, and returns text's
// own words for it. Where the rest of the sentence might turn the sense round
// or narrow it, that is part of them.
func quoted(text, quote string) (string, bool) {
	parts := strings.Fields(strings.Trim(quote, " .\"“”"))
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	pattern, err := regexp.Compile(`(?i)` + strings.Join(parts, `\s+`))
	if err != nil || len(parts) == 0 {
		return "", false
	}
	at := pattern.FindStringIndex(text)
	if at == nil {
		return "", false
	}
	start, end, first, last := at[0], at[1], 0, sentenceEnd(text, at[1]-1)
	for _, stop := range english().sentence.FindAllStringIndex(text[:start], -1) {
		// A line that goes on in lower case was only wrapped.
		if text[stop[0]] != '\n' || !unicode.IsLower(rune(text[stop[1]])) {
			first = stop[1]
		}
	}
	for last < len(text) && text[last-1] == '\n' && unicode.IsLower(rune(text[last])) {
		last = sentenceEnd(text, last)
	}
	before, after := text[first:start], text[end:last]
	// Only in English can lode tell that a part is safe to leave out.
	if english().qualifier.MatchString(before) || isForeign(text) {
		start = first
	} else {
		start = first + strings.LastIndexAny(before, " \t\n") + 1
	}
	if cut := strings.IndexAny(after, ",;"); cut >= 0 && !english().qualifier.MatchString(after) && !isForeign(text) {
		last = end + cut
	}
	return strings.TrimLeft(strings.TrimSpace(text[start:last]), "-* "), true
}
