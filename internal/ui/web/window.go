package web

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/lifeline"
)

// FindBrowser gives an installed browser of the Chromium family.
func FindBrowser() (string, error) {
	names := strings.Fields("chromium chromium-browser google-chrome google-chrome-stable brave-browser brave microsoft-edge vivaldi")
	for _, name := range []string{"Chromium", "Google Chrome", "Brave Browser", "Microsoft Edge"} {
		names = append(names, "/Applications/"+name+".app/Contents/MacOS/"+name)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("--app needs Chromium, Chrome, Brave, Edge or Vivaldi on the PATH: install one, or leave --app out and open the address in any browser")
}

// ShowWindow opens the client in a window of browser's, and returns when that is closed or ctx ends.
//
// Any process can read another's arguments, so the browser is given a file that leads on to the address.
// That and the profile are in LODE_HOME, which the sandbox hides. The profile is new each time: with one
// that is in use, a browser hands the window to the first process and ends.
func (s *Server) ShowWindow(ctx context.Context, browser string) error {
	home, err := config.Home()
	if err == nil {
		err = os.MkdirAll(home, 0o700)
	}
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(home, "window-")
	if err != nil {
		return err
	}
	defer lifeline.Hold(`rm -rf -- "$1"`, dir).Release()
	defer os.RemoveAll(dir)
	start := filepath.Join(dir, "start.html")
	page := `<!doctype html><title>lode</title><meta http-equiv="refresh" content="0;url=` + html.EscapeString(s.Address()) + `">`
	if err := os.WriteFile(start, []byte(page), 0o600); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, browser, windowFlags(dir, start)...)
	var stderr tailWriter
	cmd.Stderr, cmd.WaitDelay = &stderr, 3*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Run(); err != nil && ctx.Err() == nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s failed (%w): leave --app out, and open the address in any browser\n%s", browser, err, stderr)
	}
	return nil
}

func windowFlags(dir, start string) []string {
	flags := strings.Fields(`--window-size=1360,900 --no-first-run --no-default-browser-check --password-store=basic
		--disable-background-networking --disable-component-update --disable-sync --disable-background-mode`)
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it refuses to start otherwise
	}
	return append(flags, "--user-data-dir="+filepath.Join(dir, "profile"), "--app="+(&url.URL{Scheme: "file", Path: start}).String())
}

// tailWriter keeps the end of what a process writes.
type tailWriter []byte

func (w *tailWriter) Write(p []byte) (int, error) {
	const most = 500
	*w = append(*w, p...)
	*w = (*w)[max(len(*w)-most, 0):]
	return len(p), nil
}
