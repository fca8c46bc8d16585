package complete

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/lode/lode/agent/attach"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/term"
)

const maxQuery = 1024

// openMention finds the @word that before ends in, and what it says without quotes or escapes.
func openMention(before string) (start int, query string, ok bool) {
	from := max(0, len(before)-maxQuery, strings.LastIndexByte(before, '\n')+1)
	for start = from; start < len(before); start++ {
		if before[start] != '@' || start > 0 && joinsWord(before[start-1]) || strings.Count(before[:start], "`")%2 == 1 {
			continue
		}
		word := before[start+1:]
		if quoted, ok := strings.CutPrefix(word, `"`); ok {
			if !strings.Contains(quoted, `"`) {
				return start, quoted, true
			}
		} else if !strings.ContainsFunc(strings.ReplaceAll(word, `\ `, ""), unicode.IsSpace) {
			return start, strings.ReplaceAll(word, `\ `, " "), true
		}
	}
	return 0, "", false
}

// joinsWord reports whether an @ after b is part of an address or the like.
func joinsWord(b byte) bool {
	return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || strings.IndexByte(`_.+-/\@%=`, b) >= 0
}

// complete offers files and symbols; PATH#NAME looks for symbols in the files that PATH fits.
// lists lasts as long as the catalog is wanted, and ctx as long as this answer is.
func (c *catalog) complete(ctx, lists context.Context, project *project.Project, start int, query string) (offers []Completion) {
	lowered := strings.ToLower(strings.TrimPrefix(query, "./"))
	file, name, qualified := strings.Cut(lowered, "#")
	if !qualified {
		file, name = "", lowered
	}
	var best ranking[*target]
	listed := map[string]bool{}
	for _, t := range folderEntries(project.Root, query) {
		listed[strings.TrimPrefix(t.path, "./")] = true
		if query == "" || strings.HasSuffix(query, "/") { // a folder is listed in its own order
			best.consider(&t, whole)
		} else {
			best.consider(&t, fit(t.lowered, t.base, strings.ToLower(query)))
		}
	}
	inProject := !strings.HasPrefix(query, "~/") && !filepath.IsAbs(query)
	if inProject { // at the @ itself too, so that they are ready for the first letter
		c.files.refresh(c.spawn, func() []target { return listFiles(lists, project.Index) })
		c.symbols.refresh(c.spawn, func() []target { return listSymbols(lists, project.Index) })
	}
	if inProject && lowered != "" {
		files := c.files.get(ctx, firstFiles)
		for i := range files {
			if t := &files[i]; !listed[t.path] {
				best.consider(t, fit(t.lowered, t.base, lowered))
			}
		}
		symbols := c.symbols.get(ctx, firstSymbols)
		path, admitted := "", false
		for i := range symbols {
			t := &symbols[i]
			if t.path != path {
				if ctx.Err() != nil {
					return nil
				}
				path, admitted = t.path, file == "" || strings.Contains(strings.ToLower(t.path), file)
			}
			if admitted {
				best.consider(t, fit(t.lowered, t.base, name)-t.penalty)
			}
		}
	}
	for _, t := range best.items {
		offer := Completion{Start: start, Text: attach.Mention(t.path, t.symbol) + " ", Label: t.path}
		if t.symbol != "" {
			offer.Label, offer.Detail = t.symbol, t.path
		} else if strings.HasSuffix(t.path, "/") { // to be gone on with
			offer.Text = "@" + strings.ReplaceAll(t.path, " ", `\ `)
		}
		if name := t.path + t.symbol; term.CleanLine(name) == name { // or it could not be typed
			offers = append(offers, offer)
		}
	}
	return offers
}

// folderEntries are the entries of the query's folder that begin as it ends. They
// have what the index lacks: folders, images, and files outside the project.
func folderEntries(root, query string) (targets []target) {
	folder, begun := filepath.Split(query)
	dir := filepath.Join(root, folder)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(folder, "~/") {
		dir = filepath.Join(home, folder[2:])
	} else if filepath.IsAbs(folder) {
		dir = folder
	}
	entries, _ := os.ReadDir(dir) // as a rule, the query names no folder
	for _, entry := range entries {
		name := entry.Name()
		hidden := name == ".git" || name[0] == '.' && begun == ""
		if hidden || !strings.HasPrefix(strings.ToLower(name), strings.ToLower(begun)) || files.IsSecret(filepath.Join(dir, name), nil) {
			continue
		}
		if entry.IsDir() {
			targets = append(targets, fileTarget(folder+name+"/"))
		} else if entry.Type().IsRegular() {
			targets = append(targets, fileTarget(folder+name))
		}
	}
	return targets
}
