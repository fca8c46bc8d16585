package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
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
