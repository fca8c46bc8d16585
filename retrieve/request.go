package retrieve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/errkind"
)

// Limits on a Request.
const (
	MaxQueryBytes = 1 << 20
	MaxLimit      = 1000
)

// ErrBadRequest is matched, with errors.Is, by errors in what the caller asked for.
var ErrBadRequest = errors.New("bad request")

func badRequestf(format string, args ...any) error {
	return errkind.Mark(ErrBadRequest, fmt.Errorf(format, args...))
}

// ParseMode checks the name of a mode.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(name); mode == Hybrid || mode == BM25 || mode == Dense {
		return mode, nil
	}
	return "", badRequestf("unknown mode %q: use hybrid, bm25 or dense", name)
}

// Check also fills in the defaults.
func (r *Request) Check() (err error) {
	r.Limit = cmp.Or(r.Limit, 10)
	switch {
	case r.Like == nil && strings.TrimSpace(r.Query) == "":
		return badRequestf("the query is empty")
	case len(r.Query) > MaxQueryBytes:
		return badRequestf("the query is longer than the limit of 1 MiB")
	case r.Limit < 1 || r.Limit > MaxLimit:
		return badRequestf("the number of results must be from 1 to %d, not %d", MaxLimit, r.Limit)
	}
	if r.Mode, err = ParseMode(string(cmp.Or(r.Mode, Hybrid))); err != nil {
		return err
	}
	return r.CheckFilters()
}

// CheckFilters checks the globs, and puts each language's own name in place of any other that it goes by.
func (r *Request) CheckFilters() error {
	for _, glob := range slices.Concat(r.Globs, r.Repos) {
		if glob == "" || !doublestar.ValidatePattern(strings.TrimPrefix(glob, "!")) {
			return badRequestf("%q is not a valid glob", glob)
		}
	}
	r.Langs = slices.Clone(r.Langs)
	for i, name := range r.Langs {
		var ok bool
		if r.Langs[i], ok = chunker.LanguageNamed(name); !ok {
			return badRequestf("unknown language %q: use one of %s", name, strings.Join(chunker.Languages(), ", "))
		}
	}
	return nil
}

// Admits reports whether a file passes the request's Globs and Langs.
func (r *Request) Admits(path, language string) bool {
	if len(r.Langs) > 0 && !slices.Contains(r.Langs, language) {
		return false
	}
	return admits(r.Globs, path)
}

// AdmitsRepo reports whether a repository's name, in any case, passes the request's Repos.
func (r *Request) AdmitsRepo(name string) bool {
	globs := make([]string, len(r.Repos))
	for i, glob := range r.Repos {
		globs[i] = strings.ToLower(glob)
	}
	return admits(globs, strings.ToLower(name))
}

func admits(globs []string, path string) bool {
	wanted, anyWanted := false, false
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		matches := matchesGlob(glob, path)
		if negated && matches {
			return false
		}
		wanted, anyWanted = wanted || matches, anyWanted || !negated
	}
	return wanted || !anyWanted
}

// matchesGlob matches the file, or a folder that it is in.
func matchesGlob(glob, path string) bool {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
}
