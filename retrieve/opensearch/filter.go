package opensearch

import (
	"slices"
	"strings"
	"unicode"
)

func term(field string, value any) object { return object{"term": object{field: value}} }

// maxTermsQuery is well below the number of values that a terms query may have.
const maxTermsQuery = 10_000

func terms[T any](field string, values []T) object {
	if len(values) <= maxTermsQuery {
		return object{"terms": object{field: append([]T{}, values...)}}
	}
	var parts []object
	for some := range slices.Chunk(values, maxTermsQuery) {
		parts = append(parts, terms(field, some))
	}
	return anyOf(parts...)
}

func allOf(queries ...object) object {
	return object{"bool": object{"filter": append([]object{}, queries...)}}
}

func anyOf(queries ...object) object {
	return object{"bool": object{"should": queries, "minimum_should_match": 1}}
}

func noneOf(queries ...object) object { return object{"bool": object{"must_not": queries}} }

// maxGlobs keeps a query under the number of clauses that a cluster allows.
const maxGlobs = 50

// globFilters admit all that the globs do. Unless they are whole, some globs
// are left out of them, and they may admit far more.
func globFilters(field string, globs []string) (filters []object, whole bool) {
	if len(globs) > maxGlobs {
		return nil, false
	}
	var wanted []object
	whole, allWanted := true, true
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		text, ok := regexpOf(glob, !negated)
		matches := object{"regexp": object{field: object{"value": text, "flags": "NONE"}}}
		switch {
		case !ok:
			whole, allWanted = false, allWanted && negated
		case negated:
			filters = append(filters, noneOf(matches))
		default:
			wanted = append(wanted, matches)
		}
	}
	if wanted != nil && allWanted {
		filters = append(filters, anyOf(wanted...))
	}
	return filters, whole
}

func repoFilters(globs []string) (filters []object, whole bool) {
	keys := make([]string, len(globs))
	for i, glob := range globs {
		keys[i] = keyOf(glob)
	}
	return globFilters("repo", keys)
}

// maxRegexpBytes is what a cluster allows, unless it is told otherwise.
const maxRegexpBytes = 1000

// regexpOf puts a valid glob into Lucene's syntax, with the meaning that
// [retrieve.Request] gives it: a file or any folder above, at any depth if there
// is no slash. In the few corners where the two differ, it matches more than the
// glob if generous and otherwise less. It fails for a glob that is too odd or too long.
func regexpOf(glob string, generous bool) (_ string, ok bool) {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	var choices []string
	size := 0
	ok = len(glob) <= maxRegexpBytes && !strings.Contains(glob, "*{") && expand(strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"), func(glob string) bool {
		choice, ok := pathRegexp(glob, generous)
		choices, size = append(choices, choice), size+len(choice)+1
		return ok && size <= maxRegexpBytes
	})
	return strings.Join(choices, "|"), ok
}

// expand visits each glob without braces that a glob stands for, as long as visit agrees.
func expand(glob string, visit func(string) bool) bool {
	var cuts []int // the first opening brace, its commas and its closing brace
	for i, depth := 0, 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '[':
			_, length := classRegexp(glob[i:], false)
			i += length - 1
			if length == 0 {
				return false
			}
		case c == '{':
			depth++
			if depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			for n, end := range cuts[1:] {
				if !expand(glob[:cuts[0]]+glob[cuts[n]+1:end]+glob[i+1:], visit) {
					return false
				}
			}
			return true
		}
	}
	return visit(glob)
}

func pathRegexp(glob string, generous bool) (_ string, ok bool) {
	names, below := slices.CompactFunc(strings.Split(glob, "/"), func(a, b string) bool { return a == "**" && b == "**" }), "(/.*)?"
	if last := len(names) - 1; names[last] == "**" {
		names = names[:last]
		if last == 0 {
			return ".*", true
		} else if !generous {
			below = "/.*"
		}
	}
	var b strings.Builder
	for _, name := range names {
		if name == "**" {
			b.WriteString("(.*/)?")
		} else if text, ok := nameRegexp(name, generous); ok {
			b.WriteString(text + "/")
		} else {
			return "", false
		}
	}
	return strings.TrimSuffix(b.String(), "/") + below, true
}

func nameRegexp(name string, generous bool) (_ string, ok bool) {
	var b strings.Builder
	for rest := []rune(name); len(rest) > 0; rest = rest[1:] {
		switch rest[0] {
		case '*':
			b.WriteString("[^/]*")
		case '?':
			b.WriteString("[^/]")
		case '[':
			class, length := classRegexp(string(rest), generous)
			if length == 0 {
				return "", false
			}
			b.WriteString(class)
			rest = rest[length-1:]
		case '\\':
			rest = rest[1:]
			if len(rest) == 0 {
				return "", false
			}
			fallthrough
		default:
			b.WriteString(literal(rest[0]))
		}
	}
	return b.String(), name != "" && !strings.Contains(name, "**")
}

// classRegexp translates the class that text starts with, and gives its length.
// That is 0 unless it holds only ASCII letters, digits, dots, underscores and rising ranges.
func classRegexp(text string, generous bool) (class string, length int) {
	inside, _, closed := strings.Cut(text[1:], "]")
	members, class := inside, "["
	if strings.HasPrefix(inside, "!") || strings.HasPrefix(inside, "^") {
		members, class = inside[1:], "[^"
		if !generous { // a glob's matches a slash too, but not everywhere
			class += "/"
		}
	}
	isPlain := func(c byte) bool { return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }
	for rest := members; rest != ""; rest = rest[1:] {
		if len(rest) > 2 && rest[1] == '-' && isPlain(rest[0]) && isPlain(rest[2]) && rest[0] <= rest[2] {
			rest = rest[2:]
		} else if !isPlain(rest[0]) && rest[0] != '.' {
			return "", 0
		}
	}
	if !closed || members == "" {
		return "", 0
	}
	return class + members + "]", len(inside) + 2
}

func literal(r rune) string {
	if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) {
		return string(r)
	}
	return `\` + string(r)
}
