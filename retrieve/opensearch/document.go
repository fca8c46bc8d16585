package opensearch

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// ref names a file in a hit. It is one column of the index, which is far
// cheaper to read for a thousand hits than their documents.
type ref struct {
	id                   fileID
	repo, language, path string
}

// String quotes a path that JSON could not carry.
func (r ref) String() string {
	if !utf8.ValidString(r.path) || strings.HasPrefix(r.path, `"`) {
		r.path = strconv.Quote(r.path)
	}
	return strings.Join([]string{string(r.id), r.repo, r.language, r.path}, "\n")
}

func parseRef(text string) ref {
	parts := append(strings.SplitN(text, "\n", 4), "", "", "")
	if strings.HasPrefix(parts[3], `"`) {
		parts[3], _ = strconv.Unquote(parts[3])
	}
	return ref{fileID(parts[0]), parts[1], parts[2], parts[3]}
}

func (r ref) in(m *manifest) retrieve.FileRef {
	return retrieve.FileRef{Origin: retrieve.Origin{Repo: m.Name, Commit: m.Commit}, Path: r.path, Language: r.language}
}

// document is a file or a chunk as it is sent. Terms are written TERM|COUNT.
type document struct {
	Repo      string `json:"repo"`
	Path      string `json:"path"`
	Language  string `json:"language"`
	File      fileID `json:"file"`
	Born      int64  `json:"born"`
	Ref       string `json:"ref"`
	Body      string `json:"body"`
	Names     string `json:"names,omitempty"`
	PathTerms string `json:"path_terms,omitempty"`
	Content   []byte `json:"content,omitempty"`
	Vector    []int8 `json:"vector,omitempty"`
}

var fieldNames = [...]string{index.Body: "body", index.Names: "names", index.Path: "path_terms"}

// documentsOf gives a file's document and those of its chunks.
func documentsOf(counter *counter, r ref, c *content) (file document, chunks []document, err error) {
	_, born := r.id.split()
	file = document{Repo: r.repo, Path: r.path, Language: r.language, File: r.id, Born: born, Ref: r.String()}
	bodies := make([][]byte, len(c.Outline.Chunks))
	totals := [len(fieldNames)]map[string]int{{}, {}, {}}
	counter.Count(r.path, c.Text, c.Outline, func(chunk int, field index.Field, term string, count int) {
		if totals[field][term] += count; field == index.Body {
			bodies[chunk] = appendTerm(bodies[chunk], term, count)
		}
	})
	for i, body := range bodies {
		chunk := file
		chunk.Body = string(body)
		for _, b := range c.row(i) {
			chunk.Vector = append(chunk.Vector, int8(b))
		}
		if !hasDirection(chunk.Vector) {
			chunk.Vector = nil
		}
		chunks = append(chunks, chunk)
	}
	for field, into := range [...]*string{index.Body: &file.Body, index.Names: &file.Names, index.Path: &file.PathTerms} {
		var text []byte
		for term, count := range totals[field] {
			text = appendTerm(text, term, count)
		}
		*into = string(text)
	}
	file.Content, err = c.encode()
	return file, chunks, err
}

func appendTerm(text []byte, term string, count int) []byte {
	if text = append(text, token(term)...); count > 1 {
		text = strconv.AppendInt(append(text, '|'), int64(count), 10)
	}
	return append(text, ' ')
}

// token makes a term one word to OpenSearch. A name such as operator| holds any sign.
func token(term string) string {
	const maxBytes = 200 // it cuts a longer word, and would take the rest for another
	if len(term) > maxBytes {
		return digest(term)
	}
	return strings.Map(func(r rune) rune {
		if r == '|' || unicode.IsSpace(r) || unicode.IsControl(r) {
			return '¦'
		}
		return r
	}, term)
}

// maxRemembered bounds the text that a counter keeps alive through the identifiers that it has seen.
const maxRemembered = 8 << 20

// counter is an [index.TermCounter] that may be used for ever.
type counter struct {
	terms index.TermCounter
	read  int
}

func (c *counter) Count(file, text string, outline chunker.File, visit func(chunk int, field index.Field, term string, count int)) {
	c.terms.Count(file, text, outline, visit)
	if c.read += len(file) + len(text); c.read > maxRemembered {
		*c = counter{}
	}
}
