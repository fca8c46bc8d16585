package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/text/textsize"
)

// unwanted would point git at another repository, or have it start a program to ask for a password.
const unwanted = TokenVariables + " GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_ASKPASS SSH_ASKPASS"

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

func (r runner) reading(input string) runner {
	r.input = input
	return r
}

func (r runner) run(ctx context.Context, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "gc.auto=0", "--literal-pathspecs"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = r.dir, strings.NewReader(r.input), &complaint, time.Second
	cmd.Env = slices.Concat(environWithout(unwanted), []string{"GIT_TERMINAL_PROMPT=0"}, r.env)
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && complaint.Len() > 0:
		return "", errors.New("git: " + textsize.Head(r.client.redact(strings.TrimSpace(complaint.String())), 2000))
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

// ask is git's answer about a repository, or nothing if it has none.
func ask(ctx context.Context, dir string, args ...string) string {
	out, err := git.Output(ctx, dir, args...)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
