package opensearch

import (
	"slices"
	"strings"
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
