package console

import (
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools/undo"
)

// fewNewFiles is how many files of one new folder are worth a line each.
const fewNewFiles = 3

// byFolder has one change stand for the files that came or went with a folder.
func byFolder(changes []undo.Change) (folded []undo.Change) {
	groups := map[[2]string][]undo.Change{}
	for _, c := range changes {
		key := [2]string{c.Folder, c.Kind}
		groups[key] = append(groups[key], c)
	}
	for _, c := range changes {
		group := groups[[2]string{c.Folder, c.Kind}]
		switch {
		case c.Folder == "" || len(group) == 1 || c.Kind != "deleted" && len(group) <= fewNewFiles:
			folded = append(folded, c)
		case c == group[0]:
			sum := undo.Change{Path: c.Folder, Kind: c.Kind, Detail: amount.Of(len(group), "file")}
			for _, file := range group {
				sum.Added, sum.Removed = sum.Added+file.Added, sum.Removed+file.Removed
			}
			if !slices.ContainsFunc(group, func(c undo.Change) bool { return c.Category == "" }) { // the folder's other files may be as they were
				sum.Kind, sum.Detail = "modified", amount.Of(len(group), "ignored file")+" "+c.Kind
			}
			folded = append(folded, sum)
		}
	}
	return folded
}

// ChangeLine words a change that has no lines to count.
func ChangeLine(c undo.Change) string { return c.Path + remarkOn(c) }

func remarkOn(c undo.Change) string {
	words := slices.DeleteFunc([]string{c.Kind, c.Detail}, func(word string) bool { return word == "" || word == "modified" })
	if len(words) == 0 {
		return ""
	}
	return " (" + strings.Join(words, ", ") + ")"
}
