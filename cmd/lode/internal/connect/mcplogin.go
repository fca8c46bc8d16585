package connect

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/tools/mcp"
	"github.com/lode/lode/tools/mcp/oauth"
)

type mcpLoginOptions struct {
	*cli.Env
	noBrowser bool
}

func newMCPLogin(env *cli.Env) *cobra.Command {
	o := &mcpLoginOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to an MCP server that lode uses",
		Long: `Sign in to an MCP server with OAuth, in a browser. SERVER is its name in the
settings, or its address. The tokens are kept in a file that only you can read.
If the browser is on another machine, paste the address that it ends at.`,
		Example: "  lode mcp login wiki\n  lode mcp login https://wiki.example.com/mcp --no-browser",
		Args:    cli.Takes(1, 1),
		RunE:    o.run,
	}
	cmd.Flags().BoolVar(&o.noBrowser, "no-browser", false, "only print the address to open")
	o.JSONFlag(cmd)
	return cmd
}

func (o *mcpLoginOptions) run(cmd *cobra.Command, args []string) error {
	server, err := findServer(o.Settings, args[0])
	if err != nil {
		return err
	}
	pasted := make(chan string)
	go func() {
		for lines := bufio.NewScanner(o.In); lines.Scan(); {
			pasted <- lines.Text()
		}
	}()
	err = oauth.Login(cmd.Context(), server, oauth.User{Visit: o.visit, Pasted: pasted, Notify: o.Notice})
	if cmd.Context().Err() != nil {
		return cmd.Context().Err()
	} else if err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", term.CleanLine(server.Name), mcp.Explain(server, err))
	}
	return o.Print(map[string]any{"server": server.Name}, "Signed in to "+term.CleanLine(server.Name)+".")
}

func (o *mcpLoginOptions) visit(address string) {
	fmt.Fprintf(o.Err, "Sign in at this address:\n\n%s\n\n", term.CleanLine(address))
	fmt.Fprintln(o.Err, "A browser on another machine ends at a page that does not load. Paste that page's address here.")
	if program := browser(); program != "" && !o.noBrowser {
		opener := exec.Command(program, address)
		opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C here must not close the user's browser
		if err := opener.Start(); err != nil {
			o.Notice("no browser was opened: " + err.Error())
		}
	}
}

// browser is the program that opens an address where the user can see it, if there is one.
func browser() string {
	switch {
	case os.Getenv("BROWSER") != "":
		return os.Getenv("BROWSER")
	case runtime.GOOS == "darwin" && os.Getenv("SSH_CONNECTION") == "":
		return "open"
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return "xdg-open"
	}
	return ""
}

type mcpLogoutOptions struct{ *cli.Env }

func newMCPLogout(env *cli.Env) *cobra.Command {
	o := &mcpLogoutOptions{Env: env}
	cmd := &cobra.Command{
		Use:     "logout SERVER",
		Short:   "Forget and revoke the sign-in to an MCP server",
		Example: "  lode mcp logout wiki",
		Args:    cli.Takes(1, 1),
		RunE:    o.run,
	}
	o.JSONFlag(cmd)
	return cmd
}

func (o *mcpLogoutOptions) run(cmd *cobra.Command, args []string) error {
	server, err := findServer(o.Settings, args[0])
	if err != nil {
		return err
	}
	name := term.CleanLine(server.Name)
	had, revoked, err := oauth.Logout(cmd.Context(), server.URL)
	switch {
	case err != nil:
		return err
	case !had:
		return fmt.Errorf("you are not signed in to %s", name)
	case !revoked:
		o.Notice("the tokens are forgotten, but the server did not revoke them: you can do that in your account there")
	}
	return o.Print(map[string]any{"server": server.Name, "revoked": revoked}, "Signed out of "+name+".")
}

// findServer takes a name or an address. An address need not be in the settings, as an editor may name servers too.
func findServer(settings *config.Settings, given string) (config.Server, error) {
	address, isAddress := httpurl.Parse(given)
	var names []string
	for _, s := range settings.Servers() {
		switch {
		case s.Name != given && (!isAddress || s.URL != given || s.Untrusted):
			names = append(names, s.Name)
		case s.Untrusted:
			return s, fmt.Errorf("%s: %s", s.Source, settings.Project.Advice())
		case s.Problem != "":
			return s, cli.UsageErrorf("%s: %s", s.Source, s.Problem)
		case s.URL == "":
			return s, cli.UsageErrorf("%s has no url: only a server that is reached over HTTP has a sign-in", term.CleanLine(s.Name))
		default:
			return s, nil
		}
	}
	if isAddress {
		return config.Server{Name: address.Host, URL: given}, nil
	} else if len(settings.Problems) > 0 {
		return config.Server{}, cli.UsageError(settings.Problems[0])
	}
	return config.Server{}, cli.UsageErrorf("there is no MCP server %.80q: give an address, or a name from the settings [%s]",
		given, term.CleanLine(strings.Join(names, ", ")))
}
