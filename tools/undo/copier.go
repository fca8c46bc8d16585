package undo

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// copier fills the folder to from the project in from.
type copier struct{ from, to string }

func (c copier) installed(name string) bool {
	_, err := os.Stat(filepath.Join(c.from, name, "pyvenv.cfg"))
	return err == nil || path.Base(name) == "node_modules"
}

// alteredSince looks at what npm, pnpm, Yarn and pip write to at each installation.
func (c copier) alteredSince(name string, since int64) bool {
	signs := []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}
	for _, python := range names(filepath.Join(c.from, name, "lib")) {
		signs = append(signs, "lib/"+python+"/site-packages")
	}
	return slices.ContainsFunc(signs, func(sign string) bool {
		var st unix.Stat_t
		return unix.Lstat(filepath.Join(c.from, name, sign), &st) == nil && st.Ctim.Nano() >= since
	})
}

func (c copier) write(name string, st state, content []byte) error {
	if st.Kind != link {
		return os.WriteFile(filepath.Join(c.to, name), content, st.fileMode().Perm())
	}
	target := string(content)
	if rest, inside := strings.CutPrefix(target+"/", c.from+"/"); inside {
		target = filepath.Join(c.to, rest)
	}
	return os.Symlink(target, filepath.Join(c.to, name))
}

// share links a folder of packages. Node's are linked one by one, as a
// workspace's own packages are links among them that must lead into the copy.
func (c copier) share(name string) error {
	if base := path.Base(name); base != "node_modules" && base != ".bin" && !strings.HasPrefix(base, "@") {
		return os.Symlink(filepath.Join(c.from, name), filepath.Join(c.to, name))
	}
	err := os.Mkdir(filepath.Join(c.to, name), 0o700)
	for _, child := range names(filepath.Join(c.from, name)) {
		if target, linkErr := os.Readlink(filepath.Join(c.from, name, child)); linkErr == nil {
			err = errors.Join(err, c.write(name+"/"+child, state{Kind: link}, []byte(target)))
		} else if child != ".cache" && !strings.HasPrefix(child, ".vite") {
			err = errors.Join(err, c.share(name+"/"+child))
		}
	}
	return err
}
