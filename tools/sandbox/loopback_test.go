package sandbox_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/tools/jobs"
	"github.com/lode/lode/tools/shell"
)

// background starts a job that ends with the test.
func (s *site) background(set *jobs.Set, line string) *jobs.Job {
	s.Helper()
	job, err := set.Start(s.Context(), nil, s.box, shell.Command{Line: line, Dir: s.project})
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(set.Close)
	return job
}

func TestCommandsReachAJobAndNotTheMachine(t *testing.T) {
	each(t, "bubblewrap namespaces podman", func(s *site, kind string) {
		outside, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Fatal(err)
		}
		defer outside.Close()
		taken := outside.Addr().(*net.TCPAddr).Port
		serve, dial := "'"+os.Args[0]+"' listen tcp 127.0.0.1:%d", "'"+os.Args[0]+"' dial tcp 127.0.0.1:%d"
		if kind == "podman" {
			serve, dial = "nc -l -p %d", "nc 127.0.0.1 %d </dev/null"
		}
		var set jobs.Set
		s.background(&set, fmt.Sprintf("while :; do "+serve+"; done", 4100))
		s.background(&set, "sleep 1000")
		s.eventually(func() bool { return s.run(fmt.Sprintf(dial, 4100)).ExitCode == 0 })
		s.cannot(fmt.Sprintf(dial, taken), "echo x > ../other/file", "cat ../private/key", "test -e /proc/self/fd/3")
		if code := s.run("exit 7").ExitCode; code != 7 {
			s.Errorf("beside a job, exit 7 gave %d", code)
		}
		if _, err := set.Dial(s.Context(), taken); err == nil {
			s.Error("a port that is no job's was dialled")
		}
		if kind != "podman" {
			s.eventually(func() bool { return set.List()[0].State() == "running on port 4100" })
			conn, err := set.Dial(s.Context(), 4100)
			if err != nil {
				s.Fatal(err)
			}
			conn.Close()
		}
		set.Close()
		s.cannot(fmt.Sprintf(dial, 4100))
	})
}

func TestAProcessTalksAndCannotChangeTheProject(t *testing.T) {
	each(t, "bubblewrap namespaces podman", func(s *site, _ string) {
		line := `while read word; do if echo x > a.txt; then echo wrote; else echo "$word $(cat a.txt)"; fi; done`
		process, err := shell.Start(s.Context(), s.box, shell.Command{Line: line, Dir: s.project, ReadOnly: true})
		if err != nil {
			s.Fatal(err)
		}
		defer process.Close()
		fmt.Fprintln(process, "read")
		if answer, err := bufio.NewReader(process).ReadString('\n'); answer != "read a\n" {
			s.Fatalf("it answered %q, %v", answer, err)
		}
		if entries, _ := os.ReadDir(s.project); len(entries) != 1 {
			s.Errorf("the project holds %v", entries)
		}
		process.Close()
		if result, _ := process.Wait(); !strings.Contains(result.Output, "Read-only") {
			s.Errorf("its stderr is %q", result.Output)
		}
	})
}

func (s *site) eventually(holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("it never came about")
		}
	}
}
