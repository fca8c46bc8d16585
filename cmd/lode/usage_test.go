package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// metered is a project in which the binary is run, to see what it spends.
type metered struct {
	*testing.T
	dir string
	env []string
}

func newMetered(t *testing.T) *metered {
	m := &metered{T: t, dir: t.TempDir(), env: append(agentEnv(t, t.TempDir()), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "LODE_EMBEDDER=none")}
	testenv.Write(t, m.dir, map[string]string{
		"price.sh":  "# The discount for members.\ndiscount=5\n",
		"check.sh":  ". ./price.sh\n[ $discount != 7 ] || { echo 'FAIL: zeppelin order'; exit 1; }\n",
		"notes.txt": strings.Repeat("a parcel goes by air\n", 100),
	})
	return m
}

func (m *metered) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.Context(), "lode", args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// run carries out a task, and returns its last event, all its output, and the requests that it made.
func (m *metered) run(script []modeltest.Reply, flags ...string) (event.Done, string, []modeltest.Request) {
	m.Helper()
	model := modeltest.Serve(m.Cleanup, script...)
	cmd := m.command(append([]string{"run", "raise the discount for members", "--yes", "--json",
		"--test-command", "sh check.sh", "-m", "openai:scripted", "--base-url", model.URL}, flags...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, _ := cmd.Output() // the status is in the last event
	var done event.Done
	last := out[bytes.LastIndexByte(bytes.TrimSpace(out), '\n')+1:]
	if err := json.Unmarshal(last, &done); err != nil || !bytes.HasPrefix(last, []byte(`{"type":"done"`)) {
		m.Fatalf("%v:\n%s%s", err, out, &stderr)
	}
	if (cmd.ProcessState.ExitCode() == 0) != (done.Status == event.Completed) {
		m.Errorf("%s exits with %d", done.Status, cmd.ProcessState.ExitCode())
	}
	return done, string(out) + stderr.String(), model.Requests()
}

func (m *metered) stats() (report stats.Report) {
	m.Helper()
	out, err := m.command("stats", "--json").Output()
	if err != nil || json.Unmarshal(out, &report) != nil {
		m.Fatalf("%v: %s", err, out)
	}
	return report
}

// secondTry plans, acts twice, reflects on a failure, and acts once more.
func secondTry() []modeltest.Reply {
	return []modeltest.Reply{
		modeltest.Use("read", `{"path":"notes.txt"}`, "bash", `{"command":"seq 100"}`, "read", `{"path":"absent.txt"}`),
		modeltest.Use("edit", `{"path":"price.sh","old_text":"=5","new_text":"=7"}`),
		modeltest.Say("Done."),
		modeltest.Use("edit", `{"path":"price.sh","old_text":"=7","new_text":"=10"}`),
		modeltest.Say("The discount is 10."),
	}
}

func TestStatsAgreeWithWhatWasSent(t *testing.T) {
	t.Parallel()
	m := newMetered(t)
	done, out, requests := m.run(secondTry())
	report := m.stats()
	if done.Status != event.Completed || len(report.Runs) != 1 {
		t.Fatalf("%+v\n%s", report, out)
	}
	run := report.Runs[0]
	if run.Usage != done.Usage || run.Status != "completed" || run.Requests != 5 || run.Iterations != 2 || run.Seconds <= 0 {
		t.Errorf("got %+v for %+v", run, done)
	}
	counted := func(i int) int { return len(requests[i].Body) / 4 } // as the scripted model counts
	for step, want := range map[session.Step]int{session.Plan: counted(0), session.Act: counted(1) + counted(2) + counted(4), session.Reflect: counted(3)} {
		if got := run.ByStep[step].Input; got != want {
			t.Errorf("%s has %d tokens, want %d", step, got, want)
		}
	}
	sum := 0
	for source, tokens := range run.BySource {
		if sum += tokens; (tokens > 0) == (source == stats.Subagents) {
			t.Errorf("%s has %d tokens", source, tokens)
		}
	}
	fixed := 5 * (len(requests[0].Tools) + len(requests[0].Messages[0].Content)) / 4
	if got := run.BySource[stats.FixedPrompt]; sum != run.Usage.Input || got < fixed*3/4 || got > fixed*5/4 {
		t.Errorf("%v of %d, with a fixed prompt of about %d", run.BySource, run.Usage.Input, fixed)
	}

	terminal, err := pty.Start(m.command("stats"))
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen, _ := io.ReadAll(terminal) // ends with an error when the terminal closes
	if !strings.Contains(string(screen), "█") {
		t.Errorf("no bars in:\n%s", screen)
	}
	t.Logf("%s", screen)
}

func TestMaxTokensStopsBeforeTheLimit(t *testing.T) {
	t.Parallel()
	whole, _, _ := newMetered(t).run(secondTry())
	limit := whole.Usage.Input * 6 / 10
	done, out, requests := newMetered(t).run(secondTry(), "--max-tokens", fmt.Sprint(limit))
	if used := done.Usage.Input + done.Usage.Output; done.Status != event.MaxTokens || used > limit || len(requests) < 2 || !strings.Contains(out, "--max-tokens allows more") {
		t.Errorf("%d of %d tokens in %d requests:\n%s", used, limit, len(requests), out)
	}
}

func TestALongTaskOnARealTreeFitsInEightThousandTokens(t *testing.T) {
	t.Parallel()
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	m := newMetered(t)
	if err := os.CopyFS(filepath.Join(m.dir, "template"), os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src/text/template"))); err != nil {
		t.Fatal(err)
	}
	var script []modeltest.Reply
	for i, word := range []string{"pipeline", "field", "range", "variable", "delimiter", "number"} {
		script = append(script,
			modeltest.Use("search", fmt.Sprintf(`{"query":"how a %s is parsed and evaluated"}`, word)),
			modeltest.Use("read", fmt.Sprintf(`{"path":"template/exec.go","start_line":%d}`, 1+150*i),
				"read", fmt.Sprintf(`{"path":"template/parse/parse.go","start_line":%d}`, 1+100*i), "grep", fmt.Sprintf(`{"pattern":%q}`, word)),
			modeltest.Use("bash", fmt.Sprintf(`{"command":"tail -n +%d template/parse/lex.go"}`, i+1)),
			modeltest.Use("write", fmt.Sprintf(`{"path":"%s.md","content":%q}`, word, strings.Repeat("What a "+word+" does in a template.\n", 120))))
	}
	done, _, requests := m.run(append(script, modeltest.Say("Written.")), "--window", "8000")
	if done.Status != event.Completed || len(requests) != len(script)+1 || done.Usage.Input < 10*8000 {
		t.Fatalf("after %d requests: %+v", len(requests), done)
	}
	largest := 0
	for i, request := range requests {
		if largest = max(largest, len(request.Body)); !strings.Contains(request.Messages[1].Content, "raise the discount") {
			t.Errorf("request %d has lost the task", i+1)
		}
	}
	if t.Logf("%d requests, the largest of %d bytes", len(requests), largest); largest*2/7 > 8000 { // 3.5 bytes a token, JSON and all
		t.Error("that is more than the window")
	}
	if share := m.stats().Total.BySource[stats.FixedPrompt] / len(requests); share < len(requests[0].Tools)/4 {
		t.Errorf("the fixed prompt has %d tokens a request, so snipped entries still count", share)
	}
}

func TestNoCallOfAReplyThatEndedBadlyRuns(t *testing.T) {
	t.Parallel()
	m := newMetered(t)
	for reason, want := range map[string]event.Status{
		"content_filter": event.Filtered, "unheard_of": event.CutShort,
		"model_context_window_exceeded": event.Completed, // after a shorter request
	} {
		bad := modeltest.Use("bash", `{"command":"touch ran"}`)
		bad.Finish = reason
		done, out, _ := m.run([]modeltest.Reply{
			modeltest.Use("read", `{"path":"notes.txt"}`), modeltest.Use("bash", `{"command":"seq 100"}`), bad, modeltest.Say("Nothing to do."),
		})
		if _, err := os.Stat(m.dir + "/ran"); err == nil || done.Status != want {
			t.Errorf("%s:\n%s", reason, out)
		}
	}
}

func TestAnOverflowIsAnsweredWithOneShorterRequest(t *testing.T) {
	t.Parallel()
	overflow := modeltest.Reply{Status: 400, Text: "maximum context length exceeded"}
	reads := []modeltest.Reply{modeltest.Use("read", `{"path":"notes.txt"}`), modeltest.Use("bash", `{"command":"seq 100"}`), overflow}
	m := newMetered(t)
	done, out, requests := m.run(append(reads, modeltest.Say("Nothing to do.")))
	if done.Status != event.Completed {
		t.Fatal(out)
	}
	if before, after := string(requests[2].Body), string(requests[3].Body); !strings.Contains(before, "by air") || strings.Contains(after, "by air") || !strings.Contains(after, `98\n99`) {
		t.Errorf("want the old result left out and the new one kept:\n%s", after)
	}
	if done, out, requests = m.run(append(reads, overflow, overflow)); done.Status != event.WindowFull || len(requests) != 4 {
		t.Errorf("%d requests:\n%s", len(requests), out)
	}
	if done, out, requests = m.run([]modeltest.Reply{overflow, overflow}, "--retrieval", "off"); done.Status != event.WindowFull || len(requests) != 1 {
		t.Errorf("%d requests, with nothing to leave out:\n%s", len(requests), out)
	}
}
