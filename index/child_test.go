package index_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// job is a search for another process to make.
type job struct {
	Root, Dir, Query string
	Vectors          bool
	FileLimit        uint64 // a write beyond it fails, as on a full disk
	User             int
}

type outcome struct {
	Results []retrieve.Result
	Skipped []index.Exception
	Notices []string
	Error   string
}

const jobVariable = "LODE_TEST_JOB"

func TestMain(m *testing.M) {
	var j job
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &j) != nil {
		os.Exit(m.Run())
	}
	var result outcome
	if err := j.run(&result); err != nil {
		result.Error = err.Error()
	}
	_ = json.NewEncoder(os.Stdout).Encode(result)
}

// run prints an empty line when the update has begun to index.
func (j job) run(result *outcome) error {
	if j.FileLimit > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: j.FileLimit, Max: j.FileLimit}); err != nil {
			return err
		}
	}
	if j.User != 0 {
		if err := syscall.Setuid(j.User); err != nil {
			return fmt.Errorf("setuid: %w", err)
		}
	}
	var notices noticeBoard
	defer func() { result.Notices = notices.lines }()
	p := project{opts: index.Options{Dir: j.Dir, Notify: notices.add, Progress: func(string, int64, int64) { fmt.Println() }}}
	if j.Vectors {
		p = p.embeddedBy("default", "")
	}
	ix, err := index.Open(j.Root, p.opts)
	if err != nil {
		return err
	}
	ctx := context.Background()
	snapshot, err := ix.Update(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	result.Skipped = snapshot.Status().Skipped
	if j.Query == "" {
		return snapshot.Embed(ctx)
	}
	result.Results, err = search(ctx, ix, j.Query, notices.add)
	return err
}

type child struct {
	*exec.Cmd
	out *bufio.Reader
}

func (p project) start(j job) child {
	p.Helper()
	j.Root, j.Dir, j.Vectors = p.root, p.opts.Dir, p.opts.Embedder != nil
	encoded, err := json.Marshal(j)
	p.must(err)
	self, err := os.Executable()
	p.must(err)
	cmd := exec.CommandContext(p.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), jobVariable+"="+string(encoded)), os.Stderr
	out, err := cmd.StdoutPipe()
	p.must(err)
	p.must(cmd.Start())
	return child{cmd, bufio.NewReader(out)}
}

// wait reports false if the child ended before it had finished its job.
func (c child) wait() (result outcome, finished bool) {
	err := json.NewDecoder(c.out).Decode(&result)
	_ = c.Wait()
	return result, err == nil
}

func (p project) inChild(j job) outcome {
	p.Helper()
	result, finished := p.start(j).wait()
	if !finished {
		p.Fatal("the child process crashed")
	}
	return result
}
