package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/text/textsize"
)

// unsafeVariables hold a token, would point git at another repository, or have it start a program to ask for a password.
const unsafeVariables = TokenVariables + " GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_ASKPASS SSH_ASKPASS"

// runner runs git without hooks.
type runner struct {
	client *Client
	dir    string
	env    []string
	input  string
}

func (r runner) with(env ...string) runner {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r runner) withInput(input string) runner {
	r.input = input
	return r
}

func (r runner) run(ctx context.Context, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
		"-c", "gc.auto=0", "--literal-pathspecs"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = r.dir, strings.NewReader(r.input), &stderr, time.Second
	cmd.Env = slices.Concat(environWithout(unsafeVariables), []string{"GIT_TERMINAL_PROMPT=0"}, r.env)
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && stderr.Len() > 0:
		return "", errors.New("git: " + textsize.Head(r.client.redact(strings.TrimSpace(stderr.String())), 2000))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// remote is run for a command that reaches address. The token goes by the
// environment, for that address alone, and git may follow no redirect with it.
func (r runner) remote(ctx context.Context, address string, args ...string) (string, error) {
	settings := [][2]string{{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "120"}}
	if c := r.client; c.token != "" && c.server.owns(address) {
		header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+c.token))
		key := "http." + address
		settings = append(settings, [][2]string{
			{key + ".extraHeader", header}, {key + ".followRedirects", "false"}, {"credential.helper", ""}, {"core.askPass", ""},
		}...)
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // the user's own stay
	for _, setting := range settings {
		r = r.with(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	out, err := r.with("GIT_CONFIG_COUNT="+strconv.Itoa(count)).run(ctx, args...)
	if err != nil && strings.Contains(err.Error(), "terminal prompts disabled") {
		err = fmt.Errorf("git was refused access to %s: the token needs access to the repository's contents", address)
	}
	return out, err
}

// gitOutput is git's answer about a repository, or nothing if it has none.
func gitOutput(ctx context.Context, dir string, args ...string) string {
	out, err := git.Output(ctx, dir, args...)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// scratchRepo is a throwaway repository over another's objects. A command may have
// written to the other's settings, and git here never reads them.
type scratchRepo struct {
	runner
	own, other string // their git folders
}

func (c *Client) openScratch(ctx context.Context, dir string) (*scratchRepo, error) {
	common, err := git.CommonDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	v := &scratchRepo{runner: runner{client: c, dir: dir}, other: common}
	if v.own, err = os.MkdirTemp("", "lode-git-"); err != nil {
		return nil, err
	}
	if v.own, err = filepath.Abs(v.own); err == nil {
		v.runner = v.with("GIT_DIR=" + v.own)
		_, err = v.run(ctx, "init", "--quiet", "--bare", "--template=")
	}
	if err != nil {
		v.close()
		return nil, err
	}
	v.runner = v.with("GIT_OBJECT_DIRECTORY=" + filepath.Join(v.other, "objects"))
	_ = v.copyFile("shallow") // few repositories have one
	return v, nil
}

// copyFile copies a file with its time, by which git knows which of an index's entries may be stale.
func (v *scratchRepo) copyFile(name string) error {
	from, to := filepath.Join(v.other, name), filepath.Join(v.own, name)
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is missing", from)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func (v *scratchRepo) close() { os.RemoveAll(v.own) }

// ErrBranchTaken means that a branch on the server holds other work.
var ErrBranchTaken = errors.New("it was left alone")

func (v *scratchRepo) push(ctx context.Context, to Repository, branch string, p Proposal) error {
	ref, tip := "refs/heads/"+branch, ""
	listed, err := v.remote(ctx, to.CloneURL, "ls-remote", "--", to.CloneURL, ref)
	if err != nil {
		return fmt.Errorf("reaching %s: %w", to.Name, err)
	}
	for line := range strings.SplitSeq(listed, "\n") {
		if id, ok := strings.CutSuffix(line, "\t"+ref); ok {
			tip = id
		}
	}
	switch {
	case tip == p.Commit:
		return nil
	case tip != "" && !slices.Contains(p.Replaces, tip):
		return fmt.Errorf("%s has a branch %s at another commit, and %w", to.Name, branch, ErrBranchTaken)
	}
	_, err = v.remote(ctx, to.CloneURL, "push", "--quiet", "--no-verify", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease="+ref+":"+tip, "--", to.CloneURL, p.Commit+":"+ref)
	if err != nil {
		return fmt.Errorf("pushing to %s: %w", to.Name, err)
	}
	return nil
}
