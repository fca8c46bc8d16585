// Package finder searches a project as the user types, and opens what is chosen in an editor.
package finder

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/ui/editor"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/input"
	"github.com/lode/lode/internal/ui/tui/screen"
	"github.com/lode/lode/retrieve"
)

type finder struct {
	screen   *screen.Screen
	theme    *markup.Theme
	field    *input.Model
	searches *searches
	root     string
	in, out  *os.File

	query   string // the last one asked
	answer  answer // the last one given, which may be to an earlier query
	matcher *retrieve.Matcher
	notice  string // shown until the next key
	opening bool   // Enter came before the answer

	chosen, top int
	preview     preview
	ended       bool
	err         error
}

// Run holds the terminal until the user leaves. req has the first query, which may be empty.
// Ctrl-C gives [context.Canceled].
func Run(ctx context.Context, in, out *os.File, dir string, retrieval project.Retrieval, req retrieve.Request) error {
	searches := newSearches()
	retrieval.Notify, retrieval.Progress = searches.notify, searches.progress
	project, err := project.Open(dir, retrieval)
	if err != nil {
		return err
	}
	defer searches.start(ctx, project, req)()

	f := &finder{searches: searches, root: project.Root, in: in, out: out}
	f.theme = markup.ThemeFor(out)
	f.field = input.New(input.Options{Line: true, Placeholder: "A question, a name or an error message"})
	f.field.SetValue(req.Query)
	if f.screen, err = screen.Open(in, out); err != nil {
		return err
	}
	defer f.screen.Close()
	return f.loop(ctx)
}

func (f *finder) loop(ctx context.Context) error {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for !f.ended && f.screen.Err() == nil {
		if query := strings.TrimSpace(f.field.Value()); query != f.query {
			f.query = query
			f.searches.ask(query)
		}
		if len(f.screen.Events()) == 0 {
			f.screen.Draw(f.frame(f.screen.Size()))
		}
		select {
		case event, open := <-f.screen.Events():
			if !open {
				return context.Canceled
			}
			f.handle(event)
		case answer := <-f.searches.answers:
			f.take(answer)
		case f.notice = <-f.searches.notices:
		case <-f.searches.progressed:
		case <-resized:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if f.err != nil {
		return f.err
	}
	return f.screen.Err()
}

func (f *finder) handle(event uv.Event) {
	switch f.screen.Saw(event); event := event.(type) {
	case uv.KeyPressEvent:
		f.notice, f.opening = "", false
		f.key(event)
	case uv.PasteEvent:
		f.field.Update(event)
	case uv.BackgroundColorEvent:
		f.theme, f.preview = markup.NewTheme(event.IsDark(), f.theme.Profile), preview{}
	case error:
		f.ended, f.err = true, event
	}
}

func (f *finder) key(key uv.KeyPressEvent) {
	switch key.Keystroke() {
	case "esc":
		f.ended = true
	case "ctrl+c":
		f.ended, f.err = true, context.Canceled
	case "ctrl+z":
		f.screen.Suspend()
	case "down", "ctrl+n", "tab":
		f.choose(f.chosen + 1)
	case "up", "ctrl+p", "shift+tab":
		f.choose(f.chosen - 1)
	case "pgdown":
		f.preview.top += f.preview.page
	case "pgup":
		f.preview.top -= f.preview.page
	case "enter", "alt+enter", "shift+enter", "ctrl+j":
		if f.opening = f.answer.query != f.query; !f.opening {
			f.open()
		}
	default:
		_, used := f.field.Update(key)
		f.ended = !used && key.Keystroke() == "ctrl+d"
	}
}

func (f *finder) choose(i int) {
	if i >= 0 && i < len(f.answer.results) {
		f.chosen, f.preview = i, preview{}
	}
}

// take shows an answer. One to the same query keeps the choice, as near as the edit left it.
func (f *finder) take(next answer) {
	if next.fatal {
		f.ended, f.err = true, next.err
		return
	}
	chosen := 0
	if next.query == f.answer.query && len(f.answer.results) > 0 {
		was := f.answer.results[f.chosen]
		chosen = max(0, slices.IndexFunc(next.results, func(r retrieve.Result) bool {
			return r.Path == was.Path && r.Symbol == was.Symbol && (r.Symbol != "" || r.StartLine <= was.EndLine && was.StartLine <= r.EndLine)
		}))
	}
	f.answer, f.matcher, f.chosen, f.preview = next, retrieve.NewMatcher(next.query, next.results), chosen, preview{}
	if f.opening && next.query == f.query {
		f.opening = false
		f.open()
	}
}

// line is the one that says most of why a result was found.
func (f *finder) line(r retrieve.Result) int {
	_, main := f.matcher.Preview(r, 4)
	return r.StartLine + main
}

func (f *finder) open() {
	if len(f.answer.results) == 0 {
		return
	}
	r := f.answer.results[f.chosen]
	cmd, err := editor.At(filepath.Join(f.root, filepath.FromSlash(r.Path)), f.line(r))
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = f.in, f.out, f.out
		f.screen.Lend(func() { err = cmd.Run() })
	}
	if err != nil {
		f.notice = fmt.Sprintf("the editor failed (%v): set $VISUAL or $EDITOR", err)
	}
	f.searches.ask(f.query) // the file may have changed
}
