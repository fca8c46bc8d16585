package writes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Start starts cmd, which can then gain no privileges, and tells ctx's [Observer] what it and its descendants write.
// guard may be nil. Without either, or where the kernel will not tell, it is cmd.Start.
func Start(ctx context.Context, cmd *exec.Cmd, guard Guard) error {
	observer, ok := ctx.Value(observerKey{}).(Observer)
	if !ok && guard == nil || isSetuid(cmd.Path) {
		return cmd.Start()
	}
	if !ok {
		observer = nobody{}
	}
	// A child inherits the filter from its thread, so no helper program is needed.
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so the thread ends with the goroutine
		// The main thread is the one that cannot end.
		if unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			started <- Start(ctx, cmd, guard)
			return
		}
		watchThread(observer, guard)
		err := cmd.Start()
		if err != nil {
			started <- err
			return
		}
		pid := cmd.Process.Pid
		started <- nil
		// A child that asked to die with its parent, as bubblewrap does, would die with this thread.
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
		}
	}()
	return <-started
}

type nobody struct{}

func (nobody) Watching()         {}
func (nobody) Before(Op, string) {}
func (nobody) Missed()           {}

// isSetuid reports a program that needs the privileges which a watched one cannot gain.
func isSetuid(program string) bool {
	info, err := os.Stat(program)
	return err == nil && info.Mode()&fs.ModeSetuid != 0
}

// watchThread has the kernel hold each call that writes, of this thread and its children, until observer has seen it.
// That takes Linux 5.19, and no other such watcher above this process.
func watchThread(observer Observer, guard Guard) {
	if nativeArch == 0 || unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return
	}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	code := filter()
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return
	}
	// From Linux 6.6, this hands the processor straight to the other side.
	_ = unix.IoctlSetInt(int(listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	ready := make(chan struct{})
	go func() { // not on this thread, whose own writes would wait for it
		observer.Watching()
		close(ready)
		serve(listener, observer, guard)
	}()
	<-ready
}

// request and response are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	request struct {
		id         uint64
		pid, _     uint32
		call, arch uint32
		_          uint64
		args       [6]uint64
	}
	response struct {
		id, _ uint64
		errno int32
		flags uint32
	}
)

// serve lets each held call go on, until the last watched process has ended.
func serve(listener uintptr, observer Observer, guard Guard) {
	defer unix.Close(int(listener))
	for {
		polled := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(polled, -1); err != nil || polled[0].Revents == unix.POLLERR { // a signal came
			continue
		} else if polled[0].Revents&unix.POLLIN == 0 {
			return
		}
		var r request
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&r))); errno != 0 {
			continue // the caller was interrupted
		}
		answer := response{id: r.id, errno: -int32(r.judge(observer, guard))}
		if answer.errno == 0 {
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		// It fails only if the caller has been killed.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

// Finished reports whether it is certain that no process has the regular file at path open for writing.
func Finished(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	// The kernel grants a read lease only then. It is given up by name, as a forked child may share the descriptor.
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return err == nil
}
