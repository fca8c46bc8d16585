package console

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools/undo"
)

// statWidth is that of a [DiffStat] where no terminal gives one.
const statWidth = 80

// DiffStat is a line for each file and one of totals, as git diff --stat has them. Bars shrink to fit width,
// down to a least length; a name is never cut.
func DiffStat(style term.Style, parts []undo.FileDiff, width int) string {
	var files []undo.FileDiff
	added, removed := 0, 0
	for _, part := range parts { // those of one path are neighbours
		if len(files) == 0 || files[len(files)-1].Path != part.Path {
			files = append(files, undo.FileDiff{Path: part.Path})
		}
		f := &files[len(files)-1]
		f.Added, f.Removed, f.Binary = f.Added+part.Added, f.Removed+part.Removed, f.Binary || part.Binary
		added, removed = added+part.Added, removed+part.Removed
	}
	if files == nil {
		return ""
	}
	nameWidth, countWidth, most := 0, 0, 0
	for _, f := range files {
		nameWidth, countWidth = max(nameWidth, ansi.StringWidth(term.CleanLine(f.Path))), max(countWidth, len(countOf(f)))
		most = max(most, f.Added+f.Removed)
	}
	const margins, leastBar = 6, 6
	room := max(width-nameWidth-countWidth-margins, leastBar)

	var out strings.Builder
	for _, f := range files {
		name := term.CleanLine(f.Path)
		fmt.Fprintf(&out, " %s%s | %*s", name, strings.Repeat(" ", nameWidth-ansi.StringWidth(name)), countWidth, countOf(f))
		if plus, minus := marks(f, room, most); plus+minus > 0 {
			out.WriteString(" " + style.Green(strings.Repeat("+", plus)) + style.Red(strings.Repeat("-", minus)))
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, " %s changed", amount.Of(len(files), "file"))
	if added > 0 || removed == 0 {
		fmt.Fprintf(&out, ", %s(+)", amount.Of(added, "insertion"))
	}
	if removed > 0 || added == 0 {
		fmt.Fprintf(&out, ", %s(-)", amount.Of(removed, "deletion"))
	}
	return out.String() + "\n"
}

func countOf(f undo.FileDiff) string {
	if f.Binary {
		return "Bin"
	}
	return strconv.Itoa(f.Added + f.Removed)
}

// marks scales f's counts so that the most lines of any file fill room. A count above 0 keeps a mark.
func marks(f undo.FileDiff, room, most int) (plus, minus int) {
	if most <= room {
		return f.Added, f.Removed
	}
	scale := func(n int) int { return min(n, 1+n*(room-1)/most) }
	total := max(scale(f.Added+f.Removed), min(f.Added, 1)+min(f.Removed, 1))
	if f.Added < f.Removed {
		return scale(f.Added), total - scale(f.Added)
	}
	return total - scale(f.Removed), scale(f.Removed)
}
