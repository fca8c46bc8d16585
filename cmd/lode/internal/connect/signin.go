package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	xterm "golang.org/x/term"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/term"
)

// signIn is what an editor runs in its terminal. The editor takes exit code 0 to mean that a model is set up.
func signIn(ctx context.Context, env *cli.Env) error {
	in, ok := env.In.(*os.File)
	if !ok || !term.IsTerminal(in) {
		return cli.UsageErrorf("--login asks questions, and needs a terminal; `lode login PROVIDER` reads a key from a pipe")
	}
	dir, err := filepath.Abs(env.Dir)
	if err != nil {
		return err
	}
	state, err := xterm.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = xterm.Restore(int(in.Fd()), state) }() // the terminal may be gone
	d := dialogue{stream: stream{in, env.Err}}
	d.terminal = xterm.NewTerminal(d.stream, "> ")
	done := make(chan error, 1)
	go func() { // a signal must not wait for a line
		done <- command.SignIn(ctx, &command.Env{Dir: dir, Ask: d.ask, Show: d.show})
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-done:
	}
	if errors.Is(err, command.ErrDismissed) {
		return context.Canceled
	}
	return err
}

type stream struct {
	io.Reader
	io.Writer
}

// dialogue asks a command's questions line by line.
type dialogue struct {
	stream
	terminal *xterm.Terminal
}

func (d *dialogue) show(events ...event.Event) {
	for _, e := range events {
		if output, ok := e.(command.Output); ok {
			fmt.Fprintln(d.terminal, term.Clean(output.Text))
		}
	}
}

func (d *dialogue) ask(_ context.Context, q command.Question) (command.Answer, error) {
	fmt.Fprintln(d.terminal, "\n"+term.CleanLine(q.Title))
	for i, choice := range q.Choices {
		fmt.Fprintf(d.terminal, "%3d  %s\n", i+1, term.CleanLine(strings.TrimSpace(choice.Label+"  "+choice.Detail)))
	}
	for {
		if q.Form == command.Choose {
			fmt.Fprintln(d.terminal, strings.TrimSuffix("Type a number, or nothing for 1. Or: "+q.Other, " Or: "))
		}
		text, err := d.read(q.Form)
		if err != nil {
			return command.Answer{}, err
		}
		number, _ := strconv.Atoi(cmp.Or(text, "1"))
		switch {
		case number >= 1 && number <= len(q.Choices):
			return command.Answer{Value: q.Choices[number-1].Value}, nil
		case q.Form != command.Choose || q.Other != "" && number == 0:
			return command.Answer{Text: text}, nil
		}
	}
}

// read takes Ctrl-C and Ctrl-D as a dismissal.
func (d *dialogue) read(form command.Form) (text string, err error) {
	if form == command.Secret {
		text, err = d.terminal.ReadPassword("(not shown) > ")
	} else {
		text, err = d.terminal.ReadLine()
	}
	if errors.Is(err, io.EOF) {
		fmt.Fprint(d.Writer, "\r\n")
		d.terminal = xterm.NewTerminal(d.stream, "> ") // the old one would read that key again
		return "", command.ErrDismissed
	}
	return strings.TrimSpace(text), err
}
