package main

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

// eachKernelSandbox runs test with the variables for a script: as the machine is, and with a bwrap that fails.
func eachKernelSandbox(t *testing.T, test func(t *testing.T, variables ...string)) {
	t.Run("bubblewrap", func(t *testing.T) {
		needBubblewrap(t)
		test(t, "KIND=bubblewrap")
	})
	t.Run("namespaces", func(t *testing.T) {
		_, err := sandbox.Namespaces(t.Context(), sandbox.Policy{})
		testenv.Need(t, "namespaces", err)
		dir := t.TempDir()
		if err := os.WriteFile(dir+"/bwrap", []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		test(t, "KIND=namespaces", "PATH="+dir+":"+os.Getenv("PATH"))
	})
}

func TestCommandsGetNoSecretsOfTheUser(t *testing.T) {
	eachKernelSandbox(t, func(t *testing.T, variables ...string) { sandboxScript(t, "home", variables...) })
}

func TestCommandsPlantNoHookAndReachNoServer(t *testing.T) {
	testenv.Slow(t, "it runs the binary")
	_, err := exec.LookPath("perl")
	testenv.Need(t, "perl", err)
	eachKernelSandbox(t, func(t *testing.T, variables ...string) {
		socket := t.TempDir() + "/s"
		tcp, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		unix, err := net.Listen("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		variables = append(variables, "SOCKET="+socket,
			"TCP="+strconv.Itoa(tcp.Addr().(*net.TCPAddr).Port), "UDP="+strconv.Itoa(udp.LocalAddr().(*net.UDPAddr).Port))
		t.Run("script", func(t *testing.T) { sandboxScript(t, "closed", variables...) })
		defer tcp.Close()
		defer unix.Close()
		defer udp.Close()

		// The script sends from the sandbox first, and then from outside.
		first := make([]byte, 20)
		_ = udp.SetReadDeadline(time.Now().Add(time.Minute))
		if n, _, err := udp.ReadFrom(first); strings.TrimSpace(string(first[:n])) != "outside" {
			t.Errorf("the first datagram is %q, %v", first[:n], err)
		}
	})
}

func TestWithoutNamespacesACommandLeavesTheSandbox(t *testing.T) {
	denied := "bwrap --dev-bind / / --unshare-user --disable-userns --uid 1000 --gid 1000"
	testenv.Need(t, "bubblewrap 0.8", exec.Command("sh", "-c", denied+" true").Run())
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/denied", []byte("#!/bin/sh\nexec "+denied+` "$@"`+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	sandboxScript(t, "denied", "PATH="+dir+":"+os.Getenv("PATH"))
}

func TestToolchainsWorkWithoutTheirCaches(t *testing.T) {
	testenv.Slow(t, "it runs toolchains")
	_, err := exec.LookPath("mvn")
	testenv.Need(t, "Maven", err)
	eachKernelSandbox(t, func(t *testing.T, variables ...string) { sandboxScript(t, "caches", variables...) })
}
