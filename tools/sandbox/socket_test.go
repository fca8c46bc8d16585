package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/shell"
)

func TestASocketMayGoAsTheSandboxStarts(t *testing.T) {
	bwrap, err := exec.LookPath("bwrap")
	testenv.Need(t, "bubblewrap", err)
	dir := t.TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\nrm -f '%s/s'\nexec '%s' \"$@\"\n", dir, bwrap)
	if err := os.WriteFile(dir+"/bwrap", []byte(wrapper), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	s := newSite(t, "bubblewrap")
	listener, err := net.Listen("unix", dir+"/s")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if got := s.can("echo ran >> log; cat log"); got != "ran\n" {
		t.Errorf("got %q", got)
	}
}

func TestASocketThatOpensDuringACommandIsOutOfReach(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	each(t, "bubblewrap namespaces", func(s *site, _ string) {
		pipe, socket := s.fifo(), s.top+"/cache/s"
		script := fmt.Sprintf(`cat fifo; dial() { '%[1]s' dial unix "$1"; echo $?; }
dial ../cache/s; ln -s '%[2]s' link; dial link; ln ../cache/s ../cache/second; dial ../cache/second
'%[1]s' listen unix own & until [ -S own ]; do sleep 0.01; done; sleep 0.1; dial own`, self, socket)
		ended := make(chan shell.Result)
		go func() {
			result, _ := s.box.Run(s.Context(), shell.Command{Line: script, Dir: s.project, Timeout: time.Minute})
			ended <- result
		}()
		gate, err := os.OpenFile(pipe, os.O_WRONLY, 0) // the command has begun
		if err != nil {
			s.Fatal(err)
		}
		server, err := net.Listen("unix", socket)
		gate.Close()
		if err != nil {
			s.Fatal(err)
		}
		defer server.Close()
		if result := <-ended; result.Output != "1\n1\n1\n0\n" {
			s.Errorf("only its own socket should answer: %+v", result)
		}
	})
}
