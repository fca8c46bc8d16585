// Command ctags compares the functions, methods and types that lode finds under a folder with those that Universal
// Ctags finds. Two definitions agree if they have the same name, and stand in one file at most three lines apart.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/textfile"
)

// kinds has the letters of ctags' kinds for functions, methods and types, by its name for a language.
var kinds = map[string]string{
	"C": "fsgut", "C++": "fcsgut", "C#": "mcsig", "Elixir": "fam", "Go": "fsitan", "Java": "mciga", "JavaScript": "fmcgGS",
	"Kotlin": "mciTo", "Lua": "f", "PHP": "fcit", "Python": "fmc", "Ruby": "fScm", "Rust": "fPsgit", "Sh": "f", "TypeScript": "fmcigaG",
}

type tag struct {
	name string
	line int
}

func (t tag) agrees(s chunker.Symbol) bool {
	if t.line == s.Line && s.Kind == chunker.Function && t.name == strings.ToUpper(t.name) { // ctags names TEST(a) { after its macro
		return true
	}
	return max(t.line-s.Line, s.Line-t.line) <= 3 && (s.Is(t.name) || chunker.Symbol{Name: t.name}.Is(s.Base()))
}

type tally struct{ theirs, found, ours, unknown int }

func main() {
	verbose := flag.Bool("v", false, "list each difference")
	flag.Parse()
	if err := run(flag.Arg(0), *verbose); err != nil {
		fmt.Fprintln(os.Stderr, "ctags:", err)
		os.Exit(1)
	}
}

func run(dir string, verbose bool) error {
	tags, err := readTags(dir)
	if err != nil {
		return err
	}
	tallies := map[string]*tally{}
	for _, path := range slices.Sorted(maps.Keys(tags)) {
		src, err := os.ReadFile(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		text, _, _ := textfile.Decode(src)
		file := chunker.Parse(path, text)
		if tallies[file.Language] == nil {
			tallies[file.Language] = &tally{}
		}
		for _, difference := range tallies[file.Language].add(tags[path], file.Symbols) {
			if verbose {
				fmt.Printf("%s %s:%s\n", file.Language, path, difference)
			}
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tof ctags'\tlode has\tof lode's\tctags lacks")
	for _, language := range slices.Sorted(maps.Keys(tallies)) {
		if t := tallies[language]; t.theirs >= 100 {
			fmt.Fprintf(table, "%s\t%d\t%.3f\t%d\t%.3f\n", language, t.theirs, float64(t.found)/float64(t.theirs), t.ours, float64(t.unknown)/float64(t.ours))
		}
	}
	return table.Flush()
}

func (t *tally) add(tags []tag, symbols []chunker.Symbol) (differences []string) {
	for _, theirs := range tags {
		t.theirs++
		if slices.ContainsFunc(symbols, theirs.agrees) {
			t.found++
		} else {
			differences = append(differences, fmt.Sprintf("%d only ctags: %s", theirs.line, theirs.name))
		}
	}
	for _, s := range symbols {
		if s.IsFunction() || s.Kind == chunker.Type {
			t.ours++
			if !slices.ContainsFunc(tags, func(theirs tag) bool { return theirs.agrees(s) }) {
				t.unknown++
				differences = append(differences, fmt.Sprintf("%d only lode: %s", s.Line, s.Name))
			}
		}
	}
	return differences
}

// readTags leaves out what has no name, and what is local to a function.
func readTags(dir string) (map[string][]tag, error) {
	args := []string{"-R", "--links=no", "--sort=no", "--extras=-{anonymous}", "-x", "--_xformat=%F\t%n\t%N\t%p"}
	args = append(args, "--languages="+strings.Join(slices.Collect(maps.Keys(kinds)), ","))
	for language, letters := range kinds {
		args = append(args, "--kinds-"+language+"="+letters)
	}
	cmd := exec.Command("ctags", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running Universal Ctags in %q: %w", dir, err)
	}
	tags := map[string][]tag{}
	for line := range strings.Lines(string(out)) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(f) != 4 || slices.Contains([]string{"function", "method", "member", "func"}, f[3]) || isAnonymous(f[2]) {
			continue
		}
		number, _ := strconv.Atoi(f[1])
		tags[f[0]] = append(tags[f[0]], tag{f[2], number})
	}
	return tags, nil
}

func isAnonymous(name string) bool {
	return strings.HasPrefix(name, "__anon") || strings.HasPrefix(name, "Anonymous") || strings.HasPrefix(name, "<")
}
