// Package cli holds what lode's commands share: their streams, settings, common flags, usage errors and help.
package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/retrieve"
)

// Console is a command's streams, and the form that its output takes.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	Status   *term.Status // shows progress and notices on Err

	JSON, Quiet bool
}

// NewConsole makes one on these streams.
func NewConsole(in io.Reader, out, err io.Writer) *Console {
	return &Console{In: in, Out: out, Err: err, Status: term.NewStatus(err)}
}

// JSONFlag adds --json.
func (c *Console) JSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.JSON, "json", false, "print JSON, one object a line")
}

// Notice tells the user something that is not the command's result.
func (c *Console) Notice(message string) { c.Status.Say("lode: " + term.CleanLine(message)) }

// PrintJSON writes value on one line.
func (c *Console) PrintJSON(value any) error {
	c.Status.Clear()
	encoder := json.NewEncoder(c.Out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Print writes value as JSON if that is asked for, or else the lines.
func (c *Console) Print(value any, lines ...string) error {
	if c.JSON {
		return c.PrintJSON(value)
	}
	c.Status.Clear()
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.Out, line); err != nil {
			return err
		}
	}
	return nil
}

// Show writes value as JSON if that is asked for, or else calls render.
func (c *Console) Show(value any, render func()) error {
	if c.JSON {
		return c.PrintJSON(value)
	}
	c.Status.Clear()
	render()
	return nil
}

// FullScreen reports whether the streams are a terminal that can be drawn on.
func (c *Console) FullScreen() bool {
	return term.IsTerminal(c.In) && term.IsTerminal(c.Out) && os.Getenv("TERM") != "dumb"
}

// Text joins the arguments, or for a lone - reads standard input.
func (c *Console) Text(args []string, what string) (string, error) {
	text, err := c.Verbatim(strings.Join(args, " "), what)
	if text = strings.TrimSpace(text); text == "" && err == nil {
		return "", UsageErrorf("the %s is empty: give it as an argument, or - to read it from standard input", what)
	}
	return text, err
}

// Verbatim is Text for one argument whose spaces count.
func (c *Console) Verbatim(text, what string) (string, error) {
	if text == "-" {
		raw, err := io.ReadAll(io.LimitReader(c.In, retrieve.MaxQueryBytes+1))
		if err != nil {
			return "", fmt.Errorf("reading the %s: %w", what, err)
		}
		decoded, _, ok := textfile.Decode(raw)
		text = string(decoded)
		if len(raw) > retrieve.MaxQueryBytes {
			text = string(raw)
		} else if !ok {
			return "", UsageErrorf("the %s on standard input is not text", what)
		}
	}
	if len(text) > retrieve.MaxQueryBytes {
		return "", UsageErrorf("the %s is longer than the limit of 1 MiB", what)
	}
	return text, nil
}
