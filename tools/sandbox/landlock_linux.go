package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/tools/shell"
)

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_READ_FILE
	fileAccess = readAccess | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	fullAccess = fileAccess | unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM
	neverGranted = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}

// Landlock returns a sandbox for files alone, or the reason that there can be
// none here. It can only grant, so it protects nothing inside a writable folder.
func Landlock(policy Policy) (*Sandbox, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 2 { // the first version forbids moving a file between folders
		return nil, errors.New("this kernel has no Landlock of Linux 5.19 or later")
	}
	handled := uint64(fullAccess | neverGranted)
	if version < 3 {
		handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	return &Sandbox{"landlock", policy, func(ctx context.Context, command shell.Command) (shell.Result, error) {
		attr := unix.LandlockRulesetAttr{Handled_access_fs: handled}
		fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
		if errno != 0 {
			return shell.Result{}, fmt.Errorf("making Landlock's rules: %w", errno)
		}
		defer unix.Close(int(fd))
		rules := ruleset{fd, handled}
		hidden, _ := policy.hideable(command.Dir)
		rules.grantReading("/", hidden)
		for _, path := range resolved(slices.Concat([]string{command.Dir}, policy.Writable, devices)) {
			rules.grant(path, fullAccess)
		}
		return shell.Local{Hidden: policy.Variables, Start: rules.start}.Run(ctx, command)
	}}, nil
}

type ruleset struct {
	fd      uintptr
	handled uint64
}

// grant passes over what it cannot open or add, which then stays forbidden.
func (r ruleset) grant(path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

// grantReading hides folders by granting all that lies beside the way to them.
func (r ruleset) grantReading(path string, hidden []string) {
	switch {
	case slices.Contains(hidden, path):
	case slices.ContainsFunc(hidden, func(dir string) bool { return disk.Within(path, dir) }):
		entries, _ := os.ReadDir(path) // what cannot be listed stays forbidden
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 {
				r.grantReading(filepath.Join(path, entry.Name()), hidden)
			}
		}
	default:
		r.grant(path, readAccess)
	}
}

// start forks cmd from a thread that is restricted first and discarded after.
// A child inherits from its thread, so no helper program is needed.
func (r ruleset) start(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so the thread ends with the goroutine
		// The main thread is the one that cannot end.
		if unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			started <- r.start(cmd)
			return
		}
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			started <- fmt.Errorf("giving up privileges: %w", err)
		} else if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
			started <- fmt.Errorf("applying Landlock's rules: %w", errno)
		} else {
			started <- cmd.Start()
		}
	}()
	return <-started
}
