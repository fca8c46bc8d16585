package navigate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lode/lode/internal/term"
)

// Doubt says why a reference is not certain, and is empty if it is.
func (r Reference) Doubt() string {
	if r.Via != "" {
		return "possible, through " + term.CleanLine(r.Via)
	} else if !r.Certain {
		return "possible"
	}
	return ""
}

// TreeRows writes a tree with a row for each node, indented by its depth.
func TreeRows(style term.Style, nodes []*Node) (rows []string) {
	for _, n := range nodes {
		row := style.Magenta(term.CleanLine(n.Path)) + ":" + style.Green(fmt.Sprint(n.Line)) + "  " +
			style.Bold(term.CleanLine(cmp.Or(n.Symbol, "top level")))
		notes := n.Doubt()
		if n.Repeated {
			notes = strings.TrimPrefix(notes+", repeated", ", ")
		}
		if notes != "" {
			row += " " + style.Dim("("+notes+")")
		}
		rows = append(rows, row+": "+term.CleanLine(strings.TrimSuffix(n.Text, " {")))
		for _, child := range TreeRows(style, n.Children) {
			rows = append(rows, "  "+child)
		}
	}
	return rows
}
