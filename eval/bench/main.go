// Command bench times lode as whole processes on a copy of Go's own source, and
// of any other tree, beside semble and ripgrep where they are at hand.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"text/tabwriter"
)

const shortQuery = "where are durations parsed"

func main() {
	var o options
	flag.StringVar(&o.lode, "lode", "bin/lode", "the binary to time")
	flag.StringVar(&o.semble, "semble", "", "the semble command to compare with")
	flag.StringVar(&o.tree, "tree", "", "a folder whose Python, PHP, Rust, TypeScript and C files are timed too")
	flag.BoolVar(&o.quick, "quick", false, "leave out the 500 edits and the ten copies")
	flag.BoolVar(&o.onlyMCP, "mcp", false, "time only `lode mcp`")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

type options struct {
	lode, semble, tree string
	quick, onlyMCP     bool
}

type bench struct {
	scratch, tree string
	files         []string
	edited        string // the file of oneEdit
	sourceBytes   int64
	lode, semble  *tool
	table         *tabwriter.Writer
	random        *rand.Rand
	cold, warm    timing // lode's
	indexBytes    int64
}

func run(o options) error {
	scratch, err := os.MkdirTemp("", "lode-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{scratch: scratch, tree: filepath.Join(scratch, "go"), edited: "time/format.go", table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0), random: rand.New(rand.NewPCG(1, 2))}
	if b.files, b.sourceBytes, err = copyGoSource(b.tree); err != nil {
		return err
	}
	if b.lode, err = newTool(o.lode, "LODE_INDEX_DIR", filepath.Join(scratch, "lode")); err != nil {
		return err
	}
	if o.semble != "" {
		if b.semble, err = newTool(o.semble, "SEMBLE_CACHE_LOCATION", filepath.Join(scratch, "semble")); err != nil {
			return err
		}
	}
	// This fetches the weights, and fails without them: BM25 alone would be quicker.
	if _, err := b.lode.run(filepath.Join(b.tree, "time"), "search", "--mode", "dense", shortQuery); err != nil {
		return err
	}
	steps := []func() error{b.firstSearch, b.freshProcess, b.longQuery, b.oneEdit, b.throughMCP, b.manyEdits, b.tenCopies}
	if o.onlyMCP {
		steps = []func() error{b.throughMCP}
	} else if o.quick {
		steps = steps[:5]
	}
	if err := b.measure(runtime.Version()+" source", steps...); err != nil || o.tree == "" {
		return err
	}
	b.tree = filepath.Join(scratch, "mixed")
	if b.files, b.sourceBytes, err = copySource(o.tree, b.tree, ".py", ".php", ".rs", ".ts", ".tsx", ".c", ".h"); err != nil {
		return err
	}
	if len(b.files) == 0 {
		return fmt.Errorf("%s has no files in Python, PHP, Rust, TypeScript or C", o.tree)
	}
	b.edited = b.files[len(b.files)/2]
	return b.measure("\n"+o.tree, b.firstSearch, b.freshProcess, b.oneEdit)
}

// measure prints the table of the current tree, which has no index at first.
func (b *bench) measure(title string, steps ...func() error) error {
	err := os.RemoveAll(b.lode.cache)
	fmt.Printf("%s: %d files, %s, on %d cores\n\n", title, len(b.files), megabytes(b.sourceBytes), runtime.NumCPU())
	fmt.Fprintln(b.table, "\tlode\tagainst\t\tratio\ttarget")
	for i := 0; i < len(steps) && err == nil; i++ {
		err = steps[i]()
	}
	return errors.Join(err, b.table.Flush())
}

func (b *bench) row(name string, lode amount, rival string, theirs amount, target string) {
	if theirs.value == 0 {
		fmt.Fprintf(b.table, "%s\t%s\t\t\t\t%s\n", name, lode.text, target)
		return
	}
	ratio := fmt.Sprintf("%.2f times", lode.value/theirs.value)
	if theirs.value > 2*lode.value {
		ratio = fmt.Sprintf("1/%.1f", theirs.value/lode.value)
	}
	fmt.Fprintf(b.table, "%s\t%s\t%s\t%s\t%s\t%s\n", name, lode.text, rival, theirs.text, ratio, target)
}

func (b *bench) firstSearch() (err error) {
	if b.cold, err = b.lode.run(b.tree, "search", shortQuery); err != nil {
		return err
	}
	theirs, err := b.semble.run(b.tree, "search", shortQuery)
	b.indexBytes = sizeOf(b.lode.cache)
	b.row("First search", b.cold.time(), "semble", theirs.time(), "1/7")
	b.row("  its memory", b.cold.memory(), "semble", theirs.memory(), "1/4")
	b.row("Index on disk", disk(b.indexBytes), "source", disk(b.sourceBytes), "under 1")
	return err
}

// freshProcess takes turns, so that a busy moment of the machine hits all alike.
func (b *bench) freshProcess() error {
	var ripgrep *tool
	if path, err := exec.LookPath("rg"); err == nil {
		ripgrep = &tool{path: path}
	}
	var ours, theirs, scans []timing
	for range 7 {
		if err := b.semble.repeat(&theirs, 1, b.tree, "search", shortQuery); err != nil {
			return err
		}
		if err := errors.Join(b.lode.repeat(&ours, 5, b.tree, "search", shortQuery), ripgrep.repeat(&scans, 5, b.tree, "ParseDuration", ".")); err != nil {
			return err
		}
	}
	b.warm = median(ours)
	b.row("Search from a fresh process", b.warm.time(), "semble", median(theirs).time(), "1/45")
	b.row("", b.warm.time(), "ripgrep", median(scans).time(), "under 1")
	return nil
}

// longQuery is like an issue with code pasted in, and has more common terms than most.
func (b *bench) longQuery() error {
	pasted, err := os.ReadFile(filepath.Join(b.tree, "net/http/transport.go"))
	if err != nil {
		return err
	}
	issue := "Idle connections are not closed after a timeout\n\n" + string(pasted[len(pasted)/4:][:10_000])
	var long, short []timing
	for range 15 {
		if err := errors.Join(b.lode.repeat(&long, 1, b.tree, "search", issue), b.lode.repeat(&short, 1, b.tree, "search", shortQuery)); err != nil {
			return err
		}
	}
	b.row("A 10 KB query", median(long).time(), "short query", median(short).time(), "3 times")
	return nil
}

func (b *bench) oneEdit() error {
	var ours, theirs []timing
	for range 7 {
		if err := appendLine(filepath.Join(b.tree, b.edited)); err != nil {
			return err
		}
		if err := errors.Join(b.lode.repeat(&ours, 1, b.tree, "search", shortQuery), b.semble.repeat(&theirs, 1, b.tree, "search", shortQuery)); err != nil {
			return err
		}
	}
	b.row("Search after one edit", median(ours).time(), "semble", median(theirs).time(), "1/45")
	return nil
}

func (b *bench) manyEdits() error {
	var during, after, fresh []timing
	for range 500 {
		if err := appendLine(filepath.Join(b.tree, b.files[b.random.IntN(len(b.files))])); err != nil {
			return err
		}
		if err := b.lode.repeat(&during, 1, b.tree, "search", shortQuery); err != nil {
			return err
		}
	}
	rebuilt := *b.lode
	rebuilt.cache += "-rebuilt"
	for range 21 {
		if err := errors.Join(rebuilt.repeat(&fresh, 1, b.tree, "search", shortQuery), b.lode.repeat(&after, 1, b.tree, "search", shortQuery)); err != nil {
			return err
		}
	}
	b.row("Search after 500 edits", median(after).time(), "fresh build", median(fresh).time(), "about 1")
	b.row("  the index", disk(sizeOf(b.lode.cache)), "fresh build", disk(sizeOf(rebuilt.cache)), "about 1")
	b.row("  the slowest of those updates", slowest(during).time(), "", amount{}, "")
	return nil
}

func (b *bench) tenCopies() error {
	tree := filepath.Join(b.scratch, "ten")
	for i := range 10 {
		if _, _, err := copyGoSource(filepath.Join(tree, fmt.Sprint("copy", i))); err != nil {
			return err
		}
	}
	cold, err := b.lode.run(tree, "search", shortQuery)
	var warm []timing
	err = errors.Join(err, b.lode.repeat(&warm, 7, tree, "search", shortQuery))
	b.row("Ten copies: first search", cold.time(), "one copy", b.cold.time(), "12 times")
	b.row("  its memory", cold.memory(), "", amount{}, "1024 MiB")
	b.row("  from a fresh process", median(warm).time(), "one copy", b.warm.time(), "")
	return err
}
