package writes

import "golang.org/x/sys/unix"

var olderTargets = []target{
	{unix.SYS_RENAMEAT, Move, 0, 1, none, false},
	{unix.SYS_RENAMEAT, Move, 2, 3, none, false},
}
