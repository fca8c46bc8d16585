// Package pinned holds lode to what a release was seen to do. Its tests run the program as a process against a
// scripted model, and compare all that can be observed with the goldens in ../testdata/pinned.
//
// LODE_TEST_BINARY names the program to run; without it, one is built. To record the goldens:
//
//	LODE_TEST_BINARY=/path/to/released/lode go test ./cmd/lode/pinned -update
package pinned

import (
	"bytes"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	testdata = "../testdata/pinned"
	// patience only keeps a broken program from hanging the tests.
	patience = 90 * time.Second
)

var (
	update = flag.Bool("update", false, "rewrite the goldens, and record the stored data that is missing")
	binary = os.Getenv("LODE_TEST_BINARY")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if binary == "" && !testing.Short() {
		dir, err := os.MkdirTemp("", "lode-pinned")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "lode")
		out, err := exec.Command("go", "build", "-o", binary, "..").CombinedOutput()
		if err != nil {
			log.Panicf("building lode: %v\n%s", err, out)
		}
	}
	m.Run()
}

// A scene is a new user with a small git project and a scripted model, and the record of what lode did there.
type scene struct {
	*testing.T
	record
	ctx   context.Context
	work  string // holds project/ and home/, which is LODE_HOME
	env   []string
	model *model
	// console leaves --json off the commands that run a task, and records only what they print.
	console bool
}

func newScene(t *testing.T) *scene {
	if binary == "" {
		t.Skip("it builds the program")
	}
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	s := &scene{T: t, ctx: ctx, model: newModel(t)}

	// The name has a fixed length, as paths count in sizes and column widths.
	temp, err := filepath.EvalSymlinks(os.TempDir())
	s.check(err)
	s.work = filepath.Join(temp, "lode-pinned-"+rand.Text()[:10])
	t.Cleanup(func() { os.RemoveAll(s.work) })
	s.alias(s.work, "$WORK")
	s.alias(strings.TrimPrefix(s.model.URL, "http://"), "$SERVER")
	s.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.path("user"), "TMPDIR=" + s.path("tmp"), "TZ=UTC", "LC_ALL=C",
		"LODE_HOME=" + s.path("home"), "LODE_INDEX_DIR=" + s.path("index"), "LODE_EMBEDDER=none", "LODE_SANDBOX=none",
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + s.model.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
		"OTEL_EXPORTER_OTLP_TIMEOUT=120000", "GIT_CONFIG_NOSYSTEM=1",
		// This is no test binary, so a proxy keeps it from hosted providers. The scripted model is none, and refuses.
		"HTTPS_PROXY=" + s.model.URL,
	}
	s.unpack("project.txtar")
	git := s.command("sh", "-c", "git init -q -b main && git add . && git commit -q -m Start")
	out, err := git.CombinedOutput()
	if err != nil {
		t.Fatalf("git: %v\n%s", err, out)
	}
	return s
}

func (s *scene) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) path(name string) string { return filepath.Join(s.work, name) }

func (s *scene) read(name string) string {
	data, err := os.ReadFile(s.path(name))
	s.check(err)
	return string(data)
}

func (s *scene) write(name, text string) {
	s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	s.check(os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *scene) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		paths, err := filepath.Glob(s.path(pattern))
		s.check(err)
		for _, path := range paths {
			names = append(names, strings.TrimPrefix(path, s.work+"/"))
		}
	}
	return names
}

func (s *scene) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.path("project"), s.env, 10*time.Second
	return cmd
}

// lode runs a command, and records its output, its exit code and its requests. An argument may be an alias.
func (s *scene) lode(args ...string) {
	s.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(binary)
	for _, arg := range args {
		cmd.Args = append(cmd.Args, s.expand(arg))
	}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil || s.ctx.Err() != nil {
		s.Fatalf("lode %v: %v\n%s%s", args, err, &stdout, &stderr)
	}
	s.findIDs()
	s.step("lode "+strings.Join(args, " "), fmt.Sprintln("exit", cmd.ProcessState.ExitCode()))
	if slices.Contains(args, "--json") {
		s.addJSON("stdout", stdout.String())
	} else {
		s.add("stdout", stdout.String())
	}
	s.add("stderr", stderr.String())
	s.addRequests()
}

// task is lode for a command whose output is pinned both as events and for the console.
func (s *scene) task(args ...string) {
	s.Helper()
	if !s.console {
		args = append(args, "--json")
	}
	s.lode(args...)
}

// until polls for a condition.
func (s *scene) until(what string, holds func() bool) {
	s.Helper()
	for !holds() {
		if s.ctx.Err() != nil {
			s.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

var factID = regexp.MustCompile(`"id":"(\w{8})"`)

// findIDs gives the new sessions, plans and facts their aliases, such as $SESSION1.
func (s *scene) findIDs() {
	for _, name := range s.glob("home/sessions/*.jsonl") {
		s.number(strings.TrimSuffix(filepath.Base(name), ".jsonl"), "$SESSION")
	}
	for _, name := range s.glob("home/plans/*/plan.json") {
		s.number(filepath.Base(filepath.Dir(name)), "$PLAN")
	}
	for _, name := range s.glob("home/memory/log.jsonl") {
		for _, match := range factID.FindAllStringSubmatch(s.read(name), -1) {
			s.number(match[1], "$FACT")
		}
	}
}

func (s *scene) addRequests() {
	requests := s.model.takeRequests()
	if !s.console {
		s.add("requests", s.describeRequests(requests))
	}
}

// stored lists the journals, plans and facts, in an order that does not depend on their ids.
func (s *scene) stored() []string {
	s.findIDs()
	names := s.glob("home/sessions/*.jsonl", "home/sessions/*.subagents/*.jsonl", "home/plans/*/plan.json",
		"home/plans/*/*.md", "home/memory/log.jsonl")
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(s.normalise(a), s.normalise(b)) })
	return names
}

// addAftermath records what is left once the commands have run.
func (s *scene) addAftermath() {
	changes, err := s.command("sh", "-c", "git add -N . && git diff -U0").Output()
	s.check(err)
	s.step("the project's changes", string(changes))
	for _, name := range s.stored() {
		if filepath.Ext(name) == ".md" {
			s.add(name, s.read(name))
		} else {
			s.addStored(name, s.read(name))
		}
	}
	for _, name := range s.glob("home/audit.jsonl") {
		s.addJSON(name, s.read(name))
	}
	s.addJSON("spans", s.model.spans())
}
