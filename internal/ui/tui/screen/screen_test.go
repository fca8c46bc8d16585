package screen

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/lode/lode/internal/testkit/ptytest"
)

// again runs this test in a shell on a terminal, as $LODE in script.
func again(t *testing.T, script string) *ptytest.Terminal {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Env = append(os.Environ(), "LODE="+os.Args[0]+" -test.run=^"+t.Name()+"$")
	return ptytest.Start(t, cmd, ptytest.Options{})
}

func TestAKilledProcessLeavesTheTerminalAsItWas(t *testing.T) {
	if os.Getenv("LODE") != "" {
		s, _ := Open(os.Stdin, os.Stdout)
		s.Draw(Frame{Full: true, Lines: []string{"full"}})
		t.Fatal(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	s := again(t, "$LODE; echo over; read line")
	s.Until("the reset", func() bool { return strings.Contains(s.Raw(), resetModes()) })
	s.Send("\r")
	s.CheckRestored()
}

func TestEnterThatWasTypedAheadIsEnter(t *testing.T) {
	if os.Getenv("LODE") != "" {
		s, _ := Open(os.Stdin, os.Stdout)
		keys := fmt.Sprint("got ", <-s.Events(), " ", <-s.Events())
		s.Close()
		fmt.Println(keys)
		return
	}
	s := again(t, "read line; $LODE")
	s.Send("\ra\r")
	s.WaitFor("got a enter")
}
