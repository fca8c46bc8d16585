package tools

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools/jobs"
	"github.com/lode/lode/tools/shell"
)

// Searcher ranks the project's code as it is now.
type Searcher interface {
	Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error)
}

// Config is what the tools work on and with.
type Config struct {
	Root           string
	Index          *index.Index
	Searcher       Searcher
	Team           Team // may be nil
	Runner         shell.Runner
	CommandTimeout time.Duration
	// Jobs keeps the commands in the background, and the caller closes it. Without one, they end with the workspace.
	Jobs *jobs.Set
	// Unconfined says that Runner stands in for a sandbox that could not be had, so a command counts as leaving it.
	Unconfined bool
	// Absent names the tools that the model lacks, to which no result should send it.
	Absent []string
}

// Workspace is a project in the hands of one conversation. It is not safe for
// concurrent use.
type Workspace struct {
	config Config
	tree   tree
	owner  any // of its jobs; nil unless they end with it
}

// Tools returns the tools, bound to w. This is their one list: to add a tool, write a struct of its arguments, a
// function that prepares it, descriptions/NAME.txt, and a row here.
func (w *Workspace) Tools() []Tool {
	return []Tool{
		w.retriever().tool(),
		looking("read", reader{w.tree, w.config.Index}.read),
		looking("grep", finder{w.tree, w.config.Index, w.config.Searcher}.grep),
		looking("find", finder{w.tree, w.config.Index, w.config.Searcher}.find),
		acting("edit", editor{w.tree}.editMasked),
		acting("write", editor{w.tree}.writeMasked),
		w.commands().tool(),
		w.commands().jobTool(),
	}
}

func (w *Workspace) commands() commands {
	c := w.config
	return commands{w.tree.toolset, c.Runner, w.Root(), w.RealRoot(), c.CommandTimeout, c.Unconfined, c.Jobs, w.owner}
}

// looking makes a tool that only reads, and whose calls may run side by side.
func looking[A any](name string, prepare func(Scope, A) (Action, error)) Tool {
	tool := Define(name, describe(name), true, prepare)
	tool.Concurrent = true
	return tool
}

// acting makes a tool that may change the project.
func acting[A any](name string, prepare func(Scope, A) (Action, error)) Tool {
	return Define(name, describe(name), false, prepare)
}

//go:embed descriptions
var descriptions embed.FS

func describe(name string) string {
	description, err := descriptions.ReadFile("descriptions/" + name + ".txt")
	if err != nil {
		panic(err) // the files are part of the program
	}
	return strings.TrimSpace(string(description))
}

// Names lists the tools of a Workspace, as users choose them.
func Names() []string {
	var names []string
	for _, tool := range new(Workspace).Tools() {
		if tool.Family == "" {
			names = append(names, tool.Name)
		}
	}
	return names
}

// AllNames adds to Names those of the tools and families that other packages bring.
func AllNames() []string { return append(Names(), "task", "skill", "web_search", "web_fetch", "mcp") }

// toolset knows which tools the model lacks, so that no result sends it to one of those.
type toolset struct{ absent []string }

func (s toolset) offers(tool string) bool { return !slices.Contains(s.absent, tool) }

// hint is text, which sends the model to tool, or nothing if it lacks that.
func (s toolset) hint(tool, text string) string {
	if !s.offers(tool) {
		return ""
	}
	return text
}

// Open returns a workspace, which the caller must close.
func Open(config Config) (*Workspace, error) {
	var err error
	if config.Root, err = filepath.Abs(config.Root); err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(config.Root)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{config: config, tree: tree{toolset{config.Absent}, dir, root, config.Team}}
	if config.Jobs == nil {
		w.config.Jobs, w.owner = new(jobs.Set), w
	}
	return w, nil
}

// Another is a workspace on the same project, for another goroutine. The two
// share the Runner, so only one of them may run a command at a time. Its jobs end with it.
func (w *Workspace) Another() (*Workspace, error) {
	root, err := w.tree.root.OpenRoot(".")
	if err != nil {
		return nil, err
	}
	other := *w
	other.tree.root, other.owner = root, &other
	return &other, nil
}

// Root is the project's folder.
func (w *Workspace) Root() string { return w.config.Root }

// RealRoot is Root with symbolic links resolved.
func (w *Workspace) RealRoot() string { return w.tree.dir }

// Unconfined reports whether every command counts as leaving the sandbox; see [Config].
func (w *Workspace) Unconfined() bool { return w.config.Unconfined }

// Close releases the project's folder.
func (w *Workspace) Close() error {
	if w.owner != nil {
		jobs.Stop(jobs.ErrStopped, w.config.Jobs.Of(w.owner)...)
	}
	return w.tree.root.Close()
}

func (w *Workspace) retriever() retriever {
	return retriever{w.tree, w.config.Index, w.config.Searcher}
}

// Retrieve packs the project's code that a task is likely to need, for the model to see. The text is
// empty if nothing matches. A follow-up to earlier work gets only what is new and very likely.
func (w *Workspace) Retrieve(ctx context.Context, scope Scope, task string, followUp bool) (Output, error) {
	if retrieve.IsSmallTalk(task) {
		return Output{}, nil
	}
	results, err := w.config.Searcher.Search(ctx, taskRequest(task))
	if err != nil {
		return Output{}, err
	}
	return w.retriever().pack(scope, results, followUp), nil
}

// RetrieveFailure packs the code for a failed build or test: the lines that
// its output names, then the best matches for its words.
func (w *Workspace) RetrieveFailure(ctx context.Context, scope Scope, output string) (Output, error) {
	return w.retriever().forFailure(ctx, scope, output)
}

// Shell runs a command line in the project's root.
func (w *Workspace) Shell(ctx context.Context, line string, timeout time.Duration) (shell.Result, error) {
	return w.RunIn(ctx, w.config.Root, line, timeout)
}

// RunIn is Shell in another folder, such as a copy of the project. In a
// sandbox, that folder is writable instead of the project.
func (w *Workspace) RunIn(ctx context.Context, dir, line string, timeout time.Duration) (shell.Result, error) {
	return w.config.Runner.Run(ctx, shell.Command{Line: line, Dir: dir, Timeout: timeout})
}

// Start runs a long-lived program, such as a language server, in the project's root. In a sandbox it cannot
// change the project. It ends with ctx, and the caller must close it.
func (w *Workspace) Start(ctx context.Context, line string) (*shell.Process, error) {
	return shell.Start(ctx, w.config.Runner, shell.Command{Line: line, Dir: w.config.Root, ReadOnly: true})
}

// Errors of [Workspace.View], beside [io/fs.ErrNotExist].
var (
	ErrBinary = errors.New("a binary file, not text")
	ErrSecret = errors.New("may hold secrets")
)

// View is a text file for a person to look at.
type View struct {
	Path     string // from the root, with links resolved
	Text     string // UTF-8, with LF line ends
	Encoding string // as it is stored
}

// View opens what the read tool would open without asking. With an error the View may still have its Path.
func (w *Workspace) View(name string) (View, error) {
	f, err := w.tree.open(name)
	if f.path != "" && f.secret() {
		err = fmt.Errorf("%s %w, and is not shown", f.path, ErrSecret)
	}
	if err != nil {
		return View{Path: f.path}, err
	}
	return View{Path: f.path, Text: f.text, Encoding: f.encoding.String()}, nil
}
