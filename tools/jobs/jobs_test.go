package jobs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lode/lode/tools/shell"
)

func TestOutputIsBoundedAndNeverCutWithinASecret(t *testing.T) {
	j := &Job{done: make(chan struct{})}
	for _, step := range [][2]string{
		{"one\ntw", "one\n"},
		{"o\nkey: -----BEGIN PRIVATE KEY-----\nAAAA\n", "two\n"},
		{"BBBB\n-----END PRIVATE KEY-----\n", "key: -----BEGIN PRIVATE KEY-----\nAAAA\nBBBB\n-----END PRIVATE KEY-----\n"},
		{strings.Repeat("x", 3*maxOutput) + "\nlast\n", fmt.Sprintf("[%d bytes left out]\nlast\n", 3*maxOutput+1)},
		{"", ""},
	} {
		fmt.Fprint(&j.output, step[0])
		if _, text := j.Report(); text != step[1] {
			t.Errorf("after %.40q came %.80q", step[0], text)
		}
	}
	if len(j.output.kept) > 2*maxOutput {
		t.Errorf("%d bytes are kept", len(j.output.kept))
	}
}

func TestOnlySoManyJobsRun(t *testing.T) {
	var set Set
	defer set.Close()
	start := func() (*Job, error) { return set.Start(t.Context(), nil, shell.Local{}, shell.Command{Line: "cat"}) }
	for range MaxRunning {
		if _, err := start(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := start(); err == nil {
		t.Error("one more has started")
	}
	Stop(ErrStopped, set.Find(1))
	if job, err := start(); err != nil || job.ID != MaxRunning+1 {
		t.Errorf("after one was stopped: %v", err)
	}
}
