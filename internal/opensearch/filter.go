package opensearch

import (
	"strings"
	"unicode"

	"github.com/lode/lode/retrieve"
)

func term(field string, value any) object { return object{"term": object{field: value}} }

func terms[T any](field string, values []T) object {
	return object{"terms": object{field: append([]T{}, values...)}}
}

func allOf(queries ...object) object {
	return object{"bool": object{"filter": append([]object{}, queries...)}}
}

func anyOf(queries ...object) object {
	return object{"bool": object{"should": queries, "minimum_should_match": 1}}
}

func noneOf(queries ...object) object { return object{"bool": object{"must_not": queries}} }

// filtersOf admits what the request does.
func filtersOf(req *retrieve.Request) []object {
	filters := append(repoFilters(req.Repos), globFilters("path", req.Globs)...)
	if len(req.Langs) > 0 {
		filters = append(filters, terms("language", req.Langs))
	}
	return filters
}

func repoFilters(globs []string) []object {
	keys := make([]string, len(globs))
	for i, glob := range globs {
		keys[i] = keyOf(glob)
	}
	return globFilters("repo", keys)
}

func globFilters(field string, globs []string) (filters []object) {
	var wanted []object
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		matches := object{"regexp": object{field: object{"value": regexpOf(glob), "flags": "NONE"}}}
		if negated {
			filters = append(filters, noneOf(matches))
		} else {
			wanted = append(wanted, matches)
		}
	}
	if wanted != nil {
		filters = append(filters, anyOf(wanted...))
	}
	return filters
}

// regexpOf puts a valid glob into Lucene's syntax, with the meaning that
// [retrieve.Request] gives it: a file or any folder above, at any depth if there is no slash.
func regexpOf(glob string) string {
	if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"), "/**")
	var b strings.Builder
	braces, inClass := 0, false
	for rest, previous := []rune(glob), '/'; len(rest) > 0; previous, rest = rest[0], rest[1:] {
		switch r := rest[0]; {
		case r == '\\' && len(rest) > 1:
			rest = rest[1:]
			b.WriteString(literal(rest[0]))
		case inClass && (r == ']' || r == '-' && previous != '[' && len(rest) > 1 && rest[1] != ']'):
			inClass = r != ']'
			b.WriteRune(r)
		case inClass && previous == '[' && (r == '!' || r == '^'):
			b.WriteString("^/")
		case inClass:
			b.WriteString(literal(r))
		case strings.HasPrefix(string(rest), "**/") && strings.ContainsRune("/{,", previous):
			rest = rest[2:]
			b.WriteString("(.*/)?")
		case r == '{':
			braces++
			b.WriteString(`(()`) // an alternative may be empty
		case r == ',' && braces > 0:
			b.WriteString(`|()`)
		case r == '}' && braces > 0:
			braces--
			b.WriteByte(')')
		case r == '[':
			inClass = true
			b.WriteByte('[')
		case r == '*':
			b.WriteString("[^/]*")
		case r == '?':
			b.WriteString("[^/]")
		default:
			b.WriteString(literal(r))
		}
	}
	return b.String() + "(/.*)?"
}

func literal(r rune) string {
	if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) {
		return string(r)
	}
	return `\` + string(r)
}
