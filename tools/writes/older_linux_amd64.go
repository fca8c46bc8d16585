package writes

import "golang.org/x/sys/unix"

// olderTargets are of the calls that only some architectures have.
var olderTargets = []target{
	{unix.SYS_OPEN, Write, none, 0, 1, true},
	{unix.SYS_CREAT, Write, none, 0, none, true},
	{unix.SYS_UNLINK, Remove, none, 0, none, false},
	{unix.SYS_RMDIR, Remove, none, 0, none, false},
	{unix.SYS_MKDIR, Write, none, 0, none, false},
	{unix.SYS_MKNOD, Write, none, 0, none, false},
	{unix.SYS_RENAME, Move, none, 0, none, false},
	{unix.SYS_RENAME, Move, none, 1, none, false},
	{unix.SYS_RENAMEAT, Move, 0, 1, none, false},
	{unix.SYS_RENAMEAT, Move, 2, 3, none, false},
	{unix.SYS_LINK, Write, none, 1, none, false},
	{unix.SYS_SYMLINK, Write, none, 1, none, false},
	{unix.SYS_CHMOD, Mode, none, 0, none, true},
}
