package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve/navigate"
)

// Symbol writes a name's definitions, then each relation that was asked for.
func Symbol(out io.Writer, a navigate.Answer, relations []navigate.Relation) {
	style := term.NewStyle(out)
	var b strings.Builder
	for _, d := range a.Definitions {
		fmt.Fprintf(&b, "%s  %s %s\n    %s\n", place(style, d.Path, d.Line), style.Bold(term.CleanLine(d.Symbol)),
			style.Dim(fmt.Sprintf("(%s, lines %d-%d)", d.Kind, d.StartLine, d.EndLine)), term.CleanLine(d.Signature))
	}
	for _, relation := range relations {
		switch {
		case relation == navigate.Uses && len(a.References) > 0:
			writeUses(&b, style, a.References)
		case relation != navigate.Uses && len(*a.Tree(relation)) > 0:
			fmt.Fprintf(&b, "\n%s%s:\n%s\n", strings.ToUpper(string(relation[:1])), relation[1:], strings.Join(navigate.TreeRows(style, *a.Tree(relation)), "\n"))
		case len(a.Definitions) > 0:
			fmt.Fprintf(&b, "\nNo %s found.\n", relation)
		}
	}
	fmt.Fprint(out, strings.TrimPrefix(b.String(), "\n"))
}

func writeUses(out io.Writer, style term.Style, uses []navigate.Reference) {
	previous := ""
	for _, r := range uses {
		heading, within := "Used at:", ""
		if r.Via != "" {
			heading = "Possibly reached through an interface or a base type:"
		} else if !r.Certain {
			heading = "Possibly used at:"
		}
		if heading != previous {
			fmt.Fprintf(out, "\n%s\n", heading)
		}
		previous = heading
		if r.Symbol != "" {
			within = "in " + style.Bold(term.CleanLine(r.Symbol)) + ": "
		}
		fmt.Fprintf(out, "%s  %s%s\n", place(style, r.Path, r.Line), within, term.CleanLine(r.Text))
	}
}

func aside(style term.Style, note string) string {
	if note == "" {
		return ""
	}
	return " " + style.Dim("("+note+")")
}
