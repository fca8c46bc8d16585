package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod"

	"github.com/lode/lode/internal/lifeline"
	"github.com/lode/lode/internal/testkit/testenv"
)

// turn has parallel tests run one browser at a time.
var turn sync.Mutex

// Chromium gives the installed browser and the flags that keep it headless and off the network.
func Chromium(t testing.TB) (path string, flags []string) {
	t.Helper()
	testenv.Slow(t, "it runs a browser")
	path, err := exec.LookPath("chromium")
	testenv.Need(t, "Chromium", err)
	flags = []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it refuses to start otherwise
	}
	return path, flags
}

func launch(t testing.TB) *rod.Browser {
	t.Helper()
	path, flags := Chromium(t)
	turn.Lock()
	t.Cleanup(turn.Unlock)
	profile, err := os.MkdirTemp("", "lode-chromium")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(profile) }) // a child that is dying may still write there
	cmd := exec.Command(path, append(flags, "--remote-debugging-port=0", "--user-data-dir="+profile, "about:blank")...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile), &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lifeline.Hold(`kill -9 "-$1"; rm -rf -- "$2"`, strconv.Itoa(cmd.Process.Pid), profile).Release)
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have ended
		_ = cmd.Wait()
	})
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pollTime) {
		data, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort")) // it is written once the browser listens
		if port, path, found := strings.Cut(strings.TrimSpace(string(data)), "\n"); found {
			browser := rod.New().ControlURL("ws://127.0.0.1:" + port + path).NoDefaultDevice()
			if err := browser.Connect(); err != nil {
				t.Fatal(err)
			}
			return browser
		}
	}
	t.Fatal("Chromium did not start")
	return nil
}
