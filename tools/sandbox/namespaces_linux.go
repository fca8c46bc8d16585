package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Namespaces returns a sandbox like bubblewrap's that needs no other program, or the reason that there can be none
// here. It needs Linux 5.12. This program starts itself again in new namespaces, as only a process inside can mount.
func Namespaces(ctx context.Context, policy Policy) (*Sandbox, error) {
	isolate := func(cmd *exec.Cmd) { unshare(cmd.SysProcAttr, unix.CLONE_NEWNET) }
	box, err := launched(ctx, "namespaces", policy, isolate, func(cmd *exec.Cmd, mounts []mount, join []string) {
		var args []string
		for _, m := range mounts {
			args = append(args, string(m.kind), m.source, m.target)
		}
		args = slices.Concat(args, []string{"--"}, cmd.Args)
		if join == nil {
			launchSelf(cmd, args, unix.CLONE_NEWNET)
		} else {
			runSelf(cmd, append([]string{relayRole}, args...)...)
			wrap(cmd, join...)
		}
	})
	if errors.Is(err, unix.ENOSPC) { // which would read as a full disk
		err = errors.New("the kernel allows this user no more")
	}
	if err != nil {
		return nil, fmt.Errorf("lode may not make namespaces of its own (%w)", err)
	}
	return box, nil
}

// launchSelf makes cmd the launcher, in new namespaces for mounts and processes and those of more.
func launchSelf(cmd *exec.Cmd, args []string, more uintptr) {
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{ownName}, args...)
	unshare(cmd.SysProcAttr, unix.CLONE_NEWNS|unix.CLONE_NEWPID|unix.CLONE_NEWIPC|more)
}

func unshare(attr *syscall.SysProcAttr, namespaces uintptr) {
	attr.Cloneflags = namespaces
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
}

// relayRole is the argument with which this program starts the launcher from within a shared network.
const relayRole = "lode-sandbox-relay"

// relay exits as the command does. It returns only if it fails.
func relay(args []string) error {
	syscall.CloseOnExec(3) // this program; see runSelf
	cmd := &exec.Cmd{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{}}
	launchSelf(cmd, args, 0)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

// The launcher runs from init so that it works in any program that imports lode's agent. Go keeps init on one
// thread, which matters because capabilities belong to a thread.
func init() {
	var err error
	switch {
	case len(os.Args) < 2:
		return
	case os.Args[0] == ownName:
		err = enter(os.Args[1:])
	case os.Args[0] != selfPath:
		return
	case os.Args[1] == relayRole:
		err = relay(os.Args[2:])
	case os.Args[1] == keeperRole:
		err = keep()
	default:
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", ownName, err)
	os.Exit(1)
}

// enter furnishes the new namespaces and becomes the command. It returns only if it fails.
func enter(args []string) error {
	var mounts []mount
	for ; args[0] != "--"; args = args[3:] {
		mounts = append(mounts, mount{mountKind(args[0]), args[1], args[2]})
	}
	dir, err := unix.Getwd()
	if err != nil {
		return fmt.Errorf("finding the project: %w", err)
	}
	if err := mountAll(append(machine(), mounts...)); err != nil {
		return err
	}
	if err := os.Chdir(dir); err != nil { // the process is still in the folder beneath the mounts
		return err
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("starting the loopback interface: %w", err)
	}
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("giving up privileges: %w", err)
	}
	// A namespace's first process must reap orphans and is deaf to signals, so a second shell takes that place.
	return unix.Exec(args[1], append([]string{args[1], "-c", `"$@"; exit`, ownName}, args[1:]...), os.Environ())
}

// These do the work of bubblewrap's --dev and --proc.
const (
	device mountKind = "device"
	devpts mountKind = "devpts"
	proc   mountKind = "proc"
)

func machine() []mount {
	mounts := []mount{
		{proc, "", "/proc"}, {tmpfs, "", "/dev"}, {tmpfs, "", "/dev/shm"}, {devpts, "", "/dev/pts"},
		{symlink, "pts/ptmx", "/dev/ptmx"}, {symlink, "/proc/self/fd", "/dev/fd"},
		{symlink, "fd/0", "/dev/stdin"}, {symlink, "fd/1", "/dev/stdout"}, {symlink, "fd/2", "/dev/stderr"},
	}
	for _, path := range resolved(strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty")) {
		mounts = append(mounts, mount{device, path, path})
	}
	for _, path := range resolved(strings.Fields("/proc/sys /proc/sysrq-trigger /proc/irq /proc/bus")) { // root could write these
		mounts = append(mounts, mount{roBind, path, path})
	}
	return mounts
}

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = unix.MOUNT_ATTR_RDONLY | inert
)

func mountAll(mounts []mount) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("taking a copy of the mounts: %w", err)
	}
	// Each source is taken hold of before a mount can hide it, or make it read-only.
	trees := make([]int, len(mounts))
	for i, m := range mounts {
		attributes, binds := map[mountKind]uint64{bind: inert, roBind: readOnly, device: unix.MOUNT_ATTR_NOSUID}[m.kind]
		if !binds {
			continue
		}
		tree, err := unix.OpenTree(unix.AT_FDCWD, m.source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err == nil {
			err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
		}
		if err != nil {
			return fmt.Errorf("binding %s: %w", m.source, err)
		}
		trees[i] = tree
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: readOnly}); err != nil {
		return fmt.Errorf("making the machine read-only: %w", err)
	}
	for i, m := range mounts {
		if err := m.apply(trees[i]); err != nil {
			return fmt.Errorf("mounting %s: %w", m.target, err)
		}
	}
	return nil
}

// apply makes the mount. For one that binds, tree is the source.
func (m mount) apply(tree int) error {
	if err := os.MkdirAll(filepath.Dir(m.target), 0o755); err != nil {
		return err
	}
	switch m.kind {
	case symlink:
		return os.Symlink(m.source, m.target)
	case remountRO:
		return unix.MountSetattr(unix.AT_FDCWD, m.target, 0, &unix.MountAttr{Attr_set: readOnly})
	case tmpfs:
		return m.fresh("tmpfs", unix.MS_NODEV, "mode=755")
	case devpts:
		return m.fresh("devpts", unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620")
	case proc:
		return m.fresh("proc", unix.MS_NODEV|unix.MS_NOEXEC, "")
	}
	// If no mount point can be made, either it is there already or the mount says what is wrong.
	var source unix.Stat_t
	if unix.Fstat(tree, &source) == nil && source.Mode&unix.S_IFMT == unix.S_IFDIR {
		_ = unix.Mkdir(m.target, 0o755)
	} else if m.kind == device || m.source != os.DevNull { // a mask must not bring back a socket that has gone
		_ = unix.Mknod(m.target, unix.S_IFREG|0o644, 0)
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, m.target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (m mount) fresh(filesystem string, flags uintptr, options string) error {
	return cmp.Or(os.MkdirAll(m.target, 0o755), unix.Mount(filesystem, m.target, filesystem, flags|unix.MS_NOSUID, options))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, _ := unix.NewIfreq("lo") // fails only for a name that is too long
	if unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, request) == nil && request.Uint16()&unix.IFF_UP != 0 {
		return nil
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// dropPrivileges is for good: under no_new_privs, not even root regains a capability by starting a program.
func dropPrivileges() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if os.Geteuid() == 0 { // root may work on another user's files, but not undo a mount
		const kept = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_CHOWN
		sets[0] = unix.CapUserData{Effective: kept, Permitted: kept}
	}
	return cmp.Or(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), unix.Capset(&header, &sets[0]))
}
