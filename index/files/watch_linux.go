package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// events is the kernel's queue of changes to some folders.
type events struct {
	queue, mounts int
	watches       map[int]bool
	buffer        []byte
}

// A write through a mapping shows only as IN_CLOSE_WRITE.
const watched = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW

// maxFolders is half of what the user may watch: their editor needs some too.
var maxFolders = func() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(limit, 8192) / 2
}

var errOutOfWatches = errors.New("there are too few watches for its folders; raise fs.inotify.max_user_watches with sysctl")

func openEvents() (*events, error) {
	queue, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("inotify: %w; see fs.inotify.max_user_instances in sysctl", err)
	}
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		unix.Close(queue)
		return nil, fmt.Errorf("opening the list of mounts: %w", err)
	}
	return &events{queue: queue, mounts: mounts, buffer: make([]byte, 64<<10)}, nil
}

func (e *events) close() {
	unix.Close(e.queue)
	unix.Close(e.mounts)
}

// watchOnly watches these folders below root and no others, and reports whether any is new.
func (e *events) watchOnly(root string, folders map[string]bool) (added bool, err error) {
	if len(folders) > maxFolders() {
		return false, errOutOfWatches
	}
	watches := make(map[int]bool, len(folders))
	for dir := range folders {
		path := root + "/" + strings.TrimSuffix(dir, "/")
		id, err := unix.InotifyAddWatch(e.queue, path, watched)
		switch {
		case errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR):
			added = true // it went just now, perhaps before its parent was watched
			continue
		case errors.Is(err, unix.EACCES) && unix.Access(path, unix.X_OK) != nil:
			continue // its parent tells when that changes
		case errors.Is(err, unix.ENOSPC):
			return false, errOutOfWatches
		case err != nil:
			return false, fmt.Errorf("%s: %w", path, err)
		}
		watches[id] = true
		if !e.watches[id] {
			added = true
			if !tellsAllChanges(path) {
				return false, fmt.Errorf("%s is on a file system that others may change unseen, such as a network's", path)
			}
		}
	}
	for id := range e.watches {
		if !watches[id] {
			_, _ = unix.InotifyRmWatch(e.queue, uint32(id)) // that of a deleted folder is gone already
		}
	}
	e.watches = watches
	return added, nil
}

// tellsAllChanges knows the file systems that change only through this kernel.
func tellsAllChanges(path string) bool {
	const zfs, bcachefs = 0x2fc12fc1, 0xca451a4e
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs, bcachefs:
		return true
	}
	return false
}

// drain empties the queue, and returns the largest change in it. It never waits.
func (e *events) drain() (largest change) {
	if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(e.mounts), Events: unix.POLLPRI}}, 0); n != 0 {
		largest = shapeChange
	}
	const maxReads = 64 // a busy writer must not hold up the query
	for range maxReads {
		n, err := unix.Read(e.queue, e.buffer)
		if errors.Is(err, unix.EAGAIN) {
			return largest
		} else if err != nil {
			break
		}
		for rest := e.buffer[:n]; len(rest) > 0; {
			mask, end := binary.NativeEndian.Uint32(rest[4:]), unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(rest[12:])
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			rest = rest[end:]
			switch {
			case mask&unix.IN_IGNORED != 0:
			case len(name) == 0 || mask&unix.IN_ISDIR != 0 || isRuleFile(string(name)): // an overflow has no name
				largest = shapeChange
			default:
				largest = max(largest, fileChange)
			}
		}
	}
	return shapeChange
}
