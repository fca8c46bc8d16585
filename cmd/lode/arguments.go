package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/retrieve"
)

// many is no limit on the number of arguments.
const many = math.MaxInt

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		form := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: the form is `%s`", form)
		case len(args) > most && cmd.HasSubCommands():
			return unknownCommand(cmd, args[0])
		case len(args) > most:
			return fmt.Errorf("too many arguments: the form is `%s`", form)
		}
		return nil
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	hint := ""
	parent.SuggestionsMinimumDistance = 2
	switch near := parent.SuggestionsFor(name); {
	case parent.Flags().Lookup(name) != nil:
		hint = "; did you mean --" + name + "?"
	case len(near) > 0 && name != "":
		hint = "; did you mean " + strings.Join(near, " or ") + "?"
	case !parent.HasParent() && strings.Contains(name, " "):
		hint = "; put search, ask or run before it"
	}
	return fmt.Errorf("unknown command %.40q for `%s`%s", name, parent.CommandPath(), hint)
}

// needsCommand completes a command that only holds others.
func needsCommand(cmd *cobra.Command) *cobra.Command {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknownCommand(cmd, args[0])
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("a command is missing: `%s` has %s", cmd.CommandPath(), strings.Join(names, " and "))
	}
	cmd.Run = func(*cobra.Command, []string) {} // cobra checks the arguments only of what can run
	return cmd
}

// blameCommand names a misspelt command, and not the flag after it that only the right one takes.
func blameCommand(cmd *cobra.Command, flagError error) error {
	if before := cmd.Flags().Args(); len(before) > 0 && cmd.HasSubCommands() {
		return cmp.Or(cmd.ValidateArgs(before), flagError)
	}
	return flagError
}

// text joins the arguments, or for a lone - reads standard input.
func (c *cli) text(args []string, what string) (string, error) {
	text := strings.Join(args, " ")
	if text == "-" {
		raw, err := io.ReadAll(io.LimitReader(c.stdin, retrieve.MaxQueryBytes+1))
		if err != nil {
			return "", fmt.Errorf("reading the %s: %w", what, err)
		}
		decoded, _, ok := textfile.Decode(raw)
		if text = string(decoded); len(raw) > retrieve.MaxQueryBytes {
			text = string(raw)
		} else if !ok {
			return "", usageErrorf("the %s on standard input is not text", what)
		}
	}
	if len(text) > retrieve.MaxQueryBytes {
		return "", usageErrorf("the %s is longer than the limit of 1 MiB", what)
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", usageErrorf("the %s is empty: give it as an argument, or - to read it from standard input", what)
	}
	return text, nil
}

// relative names a path as results do: from the folder given with -C.
func (c *cli) relative(path string) string {
	if dir, err := filepath.Abs(c.dir); err == nil && filepath.IsAbs(path) {
		if inside, err := filepath.Rel(dir, path); err == nil {
			return inside
		}
	}
	return filepath.Clean(path)
}

func (c *cli) checkDir() error {
	if info, err := os.Stat(c.dir); err != nil {
		return usageError(err)
	} else if !info.IsDir() {
		return usageErrorf("%s is not a folder", c.dir)
	}
	return nil
}
