package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve/navigate"
)

// Symbol writes a name's definitions, then its uses.
func Symbol(out io.Writer, definitions []navigate.Definition, refs []navigate.Reference) {
	style := term.NewStyle(out)
	var b strings.Builder
	for _, d := range definitions {
		fmt.Fprintf(&b, "%s  %s %s\n    %s\n", place(style, d.Path, d.Line), style.Bold(term.CleanLine(d.Symbol)),
			style.Dim(fmt.Sprintf("(%s, lines %d-%d)", d.Kind, d.StartLine, d.EndLine)), term.CleanLine(d.Signature))
	}
	if len(definitions) > 0 && len(refs) > 0 {
		b.WriteString("\nUsed at:\n")
	}
	for _, r := range refs {
		within := ""
		if r.Symbol != "" {
			within = "in " + style.Bold(term.CleanLine(r.Symbol)) + ": "
		}
		fmt.Fprintf(&b, "%s  %s%s\n", place(style, r.Path, r.Line), within, term.CleanLine(r.Text))
	}
	fmt.Fprint(out, b.String())
}

func place(style term.Style, path string, line int) string {
	return style.Magenta(term.CleanLine(path)) + ":" + style.Green(fmt.Sprint(line))
}
