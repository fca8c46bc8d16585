package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

// harmlessKeys are those that git init writes, and the author. None names a program or a file.
const harmlessKeys = "[core]repositoryformatversion [core]filemode [core]bare [core]logallrefupdates [core]ignorecase " +
	"[core]precomposeunicode [core]symlinks [user]name [user]email [extensions]objectformat [extensions]refstorage"

// harmlessPart judges what a command made at a protected path. It reports
// whether all of it may stay, and gives the lines of a git config that may.
func harmlessPart(path string) (config string, whole bool) {
	switch filepath.Base(path) {
	case "hooks":
		if info, err := os.Lstat(path); err != nil || !info.IsDir() || !isDirect(path) {
			return "", false
		}
		entries, err := os.ReadDir(path)
		return "", err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), ".sample")
		})
	case "config":
		if text, ok := readPlain(path); ok {
			config = harmlessLines(text)
			var stat syscall.Stat_t // under a second name, the file would stay writable
			return config, config == text && syscall.Lstat(path, &stat) == nil && stat.Nlink == 1
		}
	}
	return "", false
}

// harmlessLines knows only the layout that git itself writes, and drops any other.
func harmlessLines(config string) string {
	var kept strings.Builder
	keys, section := strings.Fields(harmlessKeys), ""
	for line := range strings.Lines(config) {
		text := strings.Trim(line, " \t\n")
		key, _, _ := strings.Cut(text, " = ")
		keep := false
		if strings.HasPrefix(text, "[") {
			section = text
			keep = slices.Contains([]string{"[core]", "[user]", "[extensions]"}, section)
		} else {
			keep = strings.HasSuffix(section, "]") && slices.Contains(keys, section+strings.ToLower(key)) &&
				!strings.HasSuffix(text, `\`) && !strings.ContainsFunc(text, unicode.IsControl)
		}
		if keep {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
