package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode/lode/tools"
)

func TestAFaultCostsOneCall(t *testing.T) {
	for tool, want := range map[string]string{
		"crash": "it ended (exit status 7), saying: out of luck", "stdout": "floods its output", "stderr": "floods its output",
		"notes": "floods its output", "pings": "floods lode with requests", "giant": "16 MiB", "swarm": "200000 values", "null": "Error from",
	} {
		t.Run(tool, func(t *testing.T) {
			set := start(t, unruly("plain"))
			expect(t, set, tool, "", tools.Failed, want)
			if err := set.Statuses()[0].Err; tool != "null" && !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("its status is %v", err)
			}
			expect(t, set, "ok", "", tools.OK, "fine")
		})
	}
}

func TestAServerThatKeepsCrashingIsLeftAlone(t *testing.T) {
	set := start(t, unruly("plain"))
	for range maxRestarts + 1 {
		expect(t, set, "crash", "", tools.Failed, "exit status 7")
	}
	expect(t, set, "ok", "", tools.Failed, "not started again")
}

func TestHangs(t *testing.T) {
	set := start(t, unruly("plain"))
	hangs := func(tool, arguments string) {
		t.Helper()
		set.servers[0].Timeout = 100 * time.Millisecond
		expect(t, set, tool, arguments, tools.TimedOut, "no answer in 100ms")
		set.servers[0].Timeout = time.Minute
	}
	hangs("hang", "")
	expect(t, set, "deaf", "", tools.OK, "fine")
	for range maxHangs {
		hangs("ok", "")
	}
	expect(t, set, "deaf", "", tools.OK, "fine")
	// On a slow machine the time can run out before the write begins.
	eventually(t, "its end", func() bool {
		hangs("ok", `{"more than a pipe holds":"`+strings.Repeat("x", 100<<10)+`"}`)
		return set.Statuses()[0].Err != nil
	})
	expect(t, set, "ok", "", tools.OK, "fine")

	ctx, interrupt := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, interrupt)
	action, _ := set.current().named("hang").prepare(scope, "")
	if _, err := action.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
}

func TestServersThatDoNotStartLeaveTheOthers(t *testing.T) {
	silent, dies, lost := unruly("silent"), unruly("dies"), unruly("plain")
	silent.StartTimeout, dies.Env["WORD"], lost.Dir = 200*time.Millisecond, "swordfish", "absent"
	set := start(t, unruly("modern"), silent, dies, unruly("pages"), unruly("ancient"), lost, Definition{Command: "no such program"}, Definition{URL: "ftp://x"})
	for i, want := range []string{"<nil>", "in 200ms", "bad token [redacted]", "500 pages", "1999-01-01", "cwd", "there is no program", "http://"} {
		if got := fmt.Sprint(set.Statuses()[i].Err); !strings.Contains(got, want) || strings.ContainsAny(got, "\x1b\n") {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	expect(t, set, "ok", "", tools.OK, "fine")
}

func awaitDeath(t *testing.T, pids string) {
	if len(strings.Fields(pids)) != 2 {
		t.Fatalf("no processes in %q", pids)
	}
	for word := range strings.FieldsSeq(pids) {
		pid, _ := strconv.Atoi(word)
		eventually(t, "the end of "+word, func() bool {
			stat, _ := os.ReadFile("/proc/" + word + "/stat")
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestCloseEndsAStubbornServerAndItsChild(t *testing.T) {
	set := start(t, unruly("stubborn"))
	pids := expect(t, set, "spawn", "", tools.OK, "").Text
	set.Close()
	awaitDeath(t, pids)
	expect(t, set, "ok", "", tools.Failed, "has ended")
}

func TestServersEndWhenThisProgramIsKilled(t *testing.T) {
	parent := exec.Command(unruly("").Command)
	parent.Env = append(os.Environ(), "LODE_MANNER=parent")
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pids, _ := bufio.NewReader(out).ReadString('\n')
	_, _ = parent.Process.Kill(), parent.Wait()
	awaitDeath(t, pids)
}
