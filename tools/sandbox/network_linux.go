package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/text/textfile"
)

// keeperRole is the argument with which this program is the keeper of a network. A user other than root can neither
// enter a namespace from a program with threads nor connect into one, so nsenter does the first and the keeper the second.
const keeperRole = "lode-sandbox-network"

// keeper is lode's end of the line to that process. A request is a line of text, and its answer a descriptor or an error.
type keeper struct {
	mu   sync.Mutex
	line *net.UnixConn
}

// openNetwork starts a keeper, which isolate must put in a new network. It ends when its line closes, as with this process.
func openNetwork(isolate func(*exec.Cmd)) (*network, error) {
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return nil, errors.New("a background job in the sandbox needs nsenter: install util-linux")
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	defer theirs.Close()
	line, err := asConn(os.NewFile(uintptr(ends[0]), "keeper"))
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	cmd := &exec.Cmd{Dir: "/", Env: []string{}, Stdin: theirs, Stderr: &complaint, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	runSelf(cmd, keeperRole)
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		line.Close()
		return nil, fmt.Errorf("making a network for background jobs: %w", err)
	}
	theirs.Close()

	k, join, held := &keeper{line: line.(*net.UnixConn)}, []string{nsenter}, []*os.File{}
	end := func() {
		for _, namespace := range held {
			namespace.Close()
		}
		line.Close()
		_ = cmd.Wait() // it has said what went wrong
	}
	kinds := []string{"net"}
	if os.Geteuid() != 0 {
		kinds, join = append(kinds, "user"), append(join, "--preserve-credentials")
	}
	for _, kind := range kinds { // by descriptor, as a process's number can come to mean another
		namespace, err := k.ask(kind)
		if err != nil {
			end()
			return nil, fmt.Errorf("making a network for background jobs: %s", cmp.Or(textfile.FirstLine(complaint.String()), err.Error()))
		}
		held, join = append(held, namespace), append(join, fmt.Sprintf("--%s=/proc/%d/fd/%d", kind, os.Getpid(), namespace.Fd()))
	}
	return &network{append(join, "--"), k.dial, end}, nil
}

// self is this program, which its path may no longer be.
var self = sync.OnceValue(func() *os.File {
	program, _ := os.Open("/proc/self/exe") // without it, the start fails and says so
	return program
})

const selfPath = "/proc/self/fd/3"

// runSelf makes cmd this program, in a way that holds when another program starts it.
func runSelf(cmd *exec.Cmd, args ...string) {
	cmd.Path, cmd.Args, cmd.ExtraFiles = selfPath, append([]string{selfPath}, args...), []*os.File{self()}
}

func asConn(socket *os.File) (net.Conn, error) {
	defer socket.Close()
	return net.FileConn(socket)
}

func (k *keeper) dial(_ context.Context, address netip.AddrPort) (net.Conn, error) {
	socket, err := k.ask(address.String())
	if err != nil {
		return nil, err
	}
	return asConn(socket)
}

func (k *keeper) ask(request string) (*os.File, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, err := k.line.Write([]byte(request)); err != nil {
		return nil, err
	}
	text, control := make([]byte, 512), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := k.line.ReadMsgUnix(text, control)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), request), nil
		}
	}
	return nil, errors.New(string(text[:n]))
}

// keep is the keeper's life. It returns when the line closes.
func keep() error {
	if err := raiseLoopback(); err != nil {
		return err
	}
	for request := make([]byte, 512); ; {
		n, err := os.Stdin.Read(request)
		if err != nil {
			return err
		}
		file, err := fetch(string(request[:n]))
		if err != nil {
			err = unix.Sendmsg(0, []byte(err.Error()), nil, nil, 0)
		} else {
			err = unix.Sendmsg(0, []byte("ok"), unix.UnixRights(int(file.Fd())), nil, 0)
			file.Close()
		}
		if err != nil {
			return err
		}
	}
}

// fetch opens a connection to an address, or the namespace of a kind.
func fetch(request string) (*os.File, error) {
	if !strings.Contains(request, ":") {
		return os.Open("/proc/self/ns/" + request)
	}
	conn, err := net.DialTimeout("tcp", request, 3*time.Second)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*net.TCPConn).File()
}
