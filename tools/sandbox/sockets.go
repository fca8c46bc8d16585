package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
)

// sockets lists those that are bound to a path, such as ssh-agent's and
// tmux's. Neither a read-only mount nor a network namespace keeps a command from them.
func sockets() []string {
	places := []string{os.Getenv("SSH_AUTH_SOCK")}
	for _, name := range boundNames() {
		switch {
		case !filepath.IsAbs(name): // it began in the folder of some process
			for _, process := range entriesOf("/proc") {
				places = append(places, process+"/cwd/"+name)
			}
		case isSocket(name):
			places = append(places, name)
		default: // it was renamed, as ssh does with a shared connection's
			places = append(places, entriesOf(filepath.Dir(name))...)
		}
	}
	return resolved(slices.DeleteFunc(places, func(path string) bool { return !isSocket(path) }))
}

// boundNames are the paths as they were given to bind.
func boundNames() (names []string) {
	table, _ := os.ReadFile("/proc/net/unix") // without it, only the agent's is known
	for _, line := range strings.Split(string(table), "\n")[1:] {
		for range 7 { // the columns before the name
			_, line, _ = strings.Cut(strings.TrimLeft(line, " "), " ")
		}
		if line != "" && line[0] != '@' { // an abstract name stays in its network namespace
			names = append(names, line)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // it may be gone
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeSocket != 0
}

// isOutsideSocket reports whether path leads to one of [sockets]. Those of a command are in its own network, and not listed.
func isOutsideSocket(path string) bool {
	return isSocket(path) && slices.ContainsFunc(sockets(), func(outside string) bool { return disk.SameFile(path, outside) })
}
