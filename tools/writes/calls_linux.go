package writes

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// target is a path that a system call changes. Its numbers say which argument holds what.
type target struct {
	call      uint32
	op        Op
	dir, name int  // a descriptor, and a path from there
	flags     int  // of an open; for sendto, the length of its address
	follows   bool // a link at the path's end
}

const none = -1

var targets = append([]target{
	{unix.SYS_OPENAT, Write, 0, 1, 2, true},
	{unix.SYS_OPENAT2, Write, 0, 1, none, true},
	{unix.SYS_UNLINKAT, Remove, 0, 1, none, false},
	{unix.SYS_MKDIRAT, Write, 0, 1, none, false},
	{unix.SYS_MKNODAT, Write, 0, 1, none, false},
	{unix.SYS_RENAMEAT2, Move, 0, 1, none, false},
	{unix.SYS_RENAMEAT2, Move, 2, 3, none, false},
	{unix.SYS_LINKAT, Write, 2, 3, none, false},
	{unix.SYS_SYMLINKAT, Write, 1, 2, none, false},
	{unix.SYS_TRUNCATE, Write, none, 0, none, true},
	{unix.SYS_FCHMOD, Mode, 0, none, none, true},
	{unix.SYS_FCHMODAT, Mode, 0, 1, none, true},
	{unix.SYS_FCHMODAT2, Mode, 0, 1, none, true},
	// These have an address in a path's place. Without one, sendto goes where connect has led.
	{unix.SYS_CONNECT, Connect, none, 1, none, true},
	{unix.SYS_SENDTO, Connect, none, 4, 5, true},
	// An access control list sets the mode too.
	{unix.SYS_SETXATTR, Mode, none, 0, none, true},
	{unix.SYS_FSETXATTR, Mode, 0, none, none, true},
}, olderTargets...)

// nativeArch is 0 where the table above is not known to be whole.
var nativeArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// filter is a seccomp program that holds the calls of targets. Reading, which is most of a build, passes at no cost.
func filter() []unix.SockFilter {
	const callAt, archAt, argsAt = 0, 4, 16 // in seccomp_data
	load := func(at int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(at)}
	}
	jump := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: ifSo, Jf: ifNot}
	}
	end := func(verdict uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: verdict} }
	hold, allow := end(unix.SECCOMP_RET_USER_NOTIF), end(unix.SECCOMP_RET_ALLOW)
	code := []unix.SockFilter{
		load(archAt), jump(unix.BPF_JEQ, nativeArch, 1, 0), hold,
		load(callAt), jump(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, 0, 1), hold,
	}
	for _, t := range targets {
		bits := uint32(writeFlags)
		if t.op == Connect {
			bits = math.MaxUint32
		}
		if t.flags == none {
			code = append(code, jump(unix.BPF_JEQ, t.call, 0, 1), hold)
		} else {
			code = append(code, jump(unix.BPF_JEQ, t.call, 0, 4), load(argsAt+8*t.flags), jump(unix.BPF_JSET, bits, 0, 1), hold, allow)
		}
	}
	return append(code, allow)
}

// needsNoRing reports that Node asks for an io_uring, as it does at each start. It works as well without.
func (r *request) needsNoRing() bool {
	if r.arch != nativeArch || r.call != unix.SYS_IO_URING_SETUP {
		return false
	}
	program, _ := os.Readlink(fmt.Sprint("/proc/", r.pid, "/exe"))
	return filepath.Base(program) == "node"
}

// judge gives the error with which the call is to fail, or else tells observer of it.
func (r *request) judge(observer Observer, guard Guard) unix.Errno {
	switch {
	case r.needsNoRing():
		return unix.ENOSYS
	case r.arch != nativeArch || r.call == unix.SYS_IO_URING_SETUP: // what goes through a ring passes no filter
		observer.Missed()
		return 0
	case r.call == unix.SYS_OPENAT2: // its flags are in memory, where a filter cannot look
		if how, _ := r.read(r.args[2], 8); len(how) == 8 && binary.NativeEndian.Uint64(how)&writeFlags == 0 {
			return 0
		}
	}
	call := Call{Root: fmt.Sprint("/proc/", r.pid, "/root")}
	for _, t := range targets {
		if t.call != r.call {
			continue
		}
		path, err := r.path(t)
		if err != nil { // after any other than these the call fails too, or the process is gone
			if t.op != Connect && (errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) || errors.Is(err, errHidden)) {
				observer.Missed()
			}
			continue
		}
		call.Op, call.Path, call.From = t.op, path, call.Path
		if guard != nil {
			if refusal := guard(call); refusal != 0 {
				return refusal
			}
		}
		if t.op == Mode {
			observer.Before(Write, path)
		} else if t.op != Connect {
			observer.Before(t.op, path)
		}
	}
	return 0
}

var errHidden = errors.New("the process cannot be looked at")

// path finds t as the calling process would.
func (r *request) path(t target) (string, error) {
	process, name := fmt.Sprint("/proc/", r.pid), ""
	if t.name != none {
		text, err := r.read(r.args[t.name], unix.PathMax)
		if err != nil {
			return "", err
		}
		if t.op == Connect {
			if text = socketPath(text, int(uint32(r.args[t.name+1]))); len(text) == 0 || text[0] == 0 {
				return "", os.ErrNotExist // it is no file, so it is in the process's own network
			}
		}
		text, _, _ = bytes.Cut(text, []byte{0})
		name = string(text)
	}
	start := process + "/cwd"
	switch own, isOwn := strings.CutPrefix(name, "/proc/self/"); {
	case slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, name) || strings.HasPrefix(name, "/dev/fd/"):
		return "", os.ErrNotExist // no file, or one that is open already
	case isOwn:
		start, name = process, own
	case filepath.IsAbs(name):
		start = process + "/root"
	case t.dir != none && int32(r.args[t.dir]) != unix.AT_FDCWD:
		start = fmt.Sprint(process, "/fd/", int32(r.args[t.dir]))
	}
	path, err := resolve(strings.TrimRight(start+"/"+name, "/"), t.follows)
	if err != nil && r.hidden() {
		err = errHidden
	}
	return path, err
}

// socketPath is the name in a socket address of so many bytes, or nil if that is of another family.
func socketPath(address []byte, size int) []byte {
	if address = address[:min(size, len(address))]; len(address) < 2 || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return nil
	}
	return address[2:]
}

// hidden reports a living process that /proc does not show, as one that has made itself undumpable.
func (r *request) hidden() bool {
	_, err := os.Readlink(fmt.Sprint("/proc/", r.pid, "/root"))
	return errors.Is(err, os.ErrPermission)
}

// read gives up to size bytes of the process's memory, and fewer if that ends.
func (r *request) read(address uint64, size int) ([]byte, error) {
	buffer := make([]byte, size)
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(int(r.pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	return buffer[:max(n, 0)], err
}

// resolve gives the true name of a path whose last part need not exist.
func resolve(path string, follow bool) (string, error) {
	if follow {
		if name, err := trueName(path); !errors.Is(err, unix.ENOENT) {
			return name, err
		}
	}
	dir, base := filepath.Split(path)
	dir, err := trueName(dir)
	if err != nil {
		return "", err
	}
	if follow {
		if link, err := os.Readlink(path); err == nil { // what it leads to is about to be made
			if !filepath.IsAbs(link) {
				link = dir + "/" + link
			}
			return resolve(link, true)
		}
	}
	return filepath.Join(dir, base), nil
}

func trueName(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	return os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
}
