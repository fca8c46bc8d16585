// Package permission judges a shell command by its parsed form: whether it only
// reads the project, and whether it is one of the few that nothing may allow.
package permission

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxOpeners bounds the parser's recursion.
const maxOpeners = 5000

// parse gives the statements before the first syntax error, and reports whether there is none.
func parse(line string) (statements []*syntax.Stmt, whole bool) {
	if strings.Count(line, "(")+strings.Count(line, "{") > maxOpeners {
		return nil, false
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) {
		if err != nil {
			return statements, false
		}
		statements = append(statements, statement)
	}
	return statements, true
}
