package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/errkind"
)

// The kinds of error that decide the exit code.
var (
	ErrSilent         = errors.New("failed, and has said why")
	ErrUsage          = errors.New("bad usage")
	ErrAwaitsApproval = errors.New("awaits approval")
)

// UsageError marks err as [ErrUsage].
func UsageError(err error) error { return errkind.Mark(ErrUsage, err) }

// UsageErrorf is [UsageError] for a new error.
func UsageErrorf(format string, args ...any) error { return UsageError(fmt.Errorf(format, args...)) }

// Many is no limit on the number of arguments.
const Many = math.MaxInt

// Takes checks the number of a command's arguments.
func Takes(least, most int) cobra.PositionalArgs {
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

// NeedsCommand completes a command that only holds others.
func NeedsCommand(cmd *cobra.Command) *cobra.Command {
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

// BlameCommand names a misspelt command, and not the flag after it that only the right one takes.
func BlameCommand(cmd *cobra.Command, flagError error) error {
	if before := cmd.Flags().Args(); len(before) > 0 && cmd.HasSubCommands() {
		return cmp.Or(cmd.ValidateArgs(before), flagError)
	}
	return flagError
}
