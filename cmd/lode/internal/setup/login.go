package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textfile"
)

type loginOptions struct{ *cli.Env }

func newLogin(env *cli.Env) *cobra.Command {
	o := &loginOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "login PROVIDER",
		Short: "Keep a provider's key in a file that only you can read",
		Long: `Keep the key of a provider or a profile in a file that only you can read. It is
asked for without being shown, or read from standard input. It is not checked
with the provider. The provider's key variable, if set, is used in its place.`,
		Example: "  lode login anthropic\n  lode login groq < key.txt",
		RunE:    o.run,
	}
	o.JSONFlag(cmd)
	return cmd
}

func (o *loginOptions) run(cmd *cobra.Command, args []string) error {
	names := provider.LoginNames(o.Settings)
	switch { // an argument may be a key, so none is repeated
	case len(args) > 1:
		return cli.UsageErrorf("give only the provider: a key on the command line would stay in the shell's history")
	case len(args) == 0 || !slices.Contains(names, args[0]):
		return errors.Join(cli.UsageErrorf("name a provider or a profile: %s", strings.Join(names, ", ")), faults(o.Settings))
	}
	key, err := o.readKey(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	file, err := config.Login(args[0], strings.TrimSpace(key))
	if errors.Is(err, config.ErrBadKey) {
		return cli.UsageError(err)
	} else if err != nil {
		return err
	}
	return o.Print(map[string]any{"provider": args[0], "file": file}, term.CleanLine(fmt.Sprintf("The key for %s is kept in %s.", args[0], file)))
}

// readKey reads all of a pipe, or a line from a terminal without showing it.
func (o *loginOptions) readKey(ctx context.Context, provider string) (string, error) {
	read := func() (string, error) {
		raw, err := io.ReadAll(io.LimitReader(o.In, 4*config.MaxKey))
		if text, _, ok := textfile.Decode(raw); ok {
			raw = text
		}
		return string(raw), err
	}
	if terminal, ok := o.In.(*os.File); ok && term.IsTerminal(terminal) {
		// Raw mode begins before the prompt, and is ended here and not by the
		// reader, so that a signal cannot leave the terminal without its echo.
		state, err := xterm.MakeRaw(int(terminal.Fd()))
		if err != nil {
			return "", fmt.Errorf("hiding the key: %w", err)
		}
		defer func() { _ = xterm.Restore(int(terminal.Fd()), state) }() // the terminal may be gone
		read = func() (string, error) {
			key, err := xterm.NewTerminal(struct {
				io.Reader
				io.Writer
			}{terminal, o.Err}, "").ReadPassword("Key for " + term.CleanLine(provider) + " (not shown): ")
			if errors.Is(err, io.EOF) { // Ctrl-C or Ctrl-D
				fmt.Fprint(o.Err, "\r\n")
				return "", context.Canceled
			}
			return key, err
		}
	}
	var key string
	done := make(chan error, 1)
	go func() {
		var err error
		key, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		return key, err
	}
}

type logoutOptions struct{ *cli.Env }

func newLogout(env *cli.Env) *cobra.Command {
	o := &logoutOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "logout PROVIDER",
		Short:   "Forget the key that login kept",
		Example: "  lode logout anthropic",
		Args:    cli.Takes(1, 1),
		RunE:    o.run,
	}
	o.JSONFlag(cmd)
	return cmd
}

func (o *logoutOptions) run(_ *cobra.Command, args []string) error {
	had, err := config.Logout(args[0])
	if err != nil {
		return err
	} else if !had {
		return fmt.Errorf("no key is kept for %s", term.CleanLine(args[0]))
	}
	return o.Print(map[string]any{"provider": args[0]}, "The key for "+term.CleanLine(args[0])+" is forgotten.")
}
