package suite

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// project is a folder in which tests are looked for.
type project struct {
	tree Tree
	dir  string // relative to the tree's root, with slashes
}

func projectAt(root string) project { return project{Tree{Root: root}, "."} }

// upwards gives p and each folder above it, as far as the root.
func (p project) upwards() iter.Seq[project] {
	return func(yield func(project) bool) {
		for at := p; yield(at) && at.dir != "."; {
			at.dir = path.Dir(at.dir)
		}
	}
}

// outermost is the highest folder, from p upwards, that has one of the files. If none has, it is p.
func (p project) outermost(patterns ...string) project {
	top := p
	for at := range p.upwards() {
		if at.has(patterns...) {
			top = at
		}
	}
	return top
}

// relative is the path by which a command in p names other's folder, or a file in that.
func (p project) relative(other project, name string) string {
	relative, _ := filepath.Rel(p.dir, path.Join(other.dir, name)) // both are below the root
	return filepath.ToSlash(relative)
}

// glob lists the names that match any of the patterns, relative to p.
func (p project) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(p.path(".")), pattern) // the patterns are constants
		for _, name := range found {
			if _, changed := p.tree.Earlier[path.Join(p.dir, name)]; !changed {
				names = append(names, name)
			}
		}
		for file, content := range p.tree.Earlier {
			name := p.relative(projectAt(p.tree.Root), file)
			if matches, _ := path.Match(pattern, name); matches && content != nil && filepath.IsLocal(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func (p project) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return p.glob(pattern) != nil })
}

func (p project) path(name string) string { return filepath.Join(p.tree.Root, p.dir, name) }

func (p project) exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

// read returns "" for anything but a readable, regular file.
func (p project) read(name string) string {
	content, changed := p.tree.Earlier[path.Join(p.dir, name)]
	if info, err := os.Stat(p.path(name)); !changed && err == nil && info.Mode().IsRegular() {
		content, _ = os.ReadFile(p.path(name))
	}
	return string(bytes.TrimPrefix(content, []byte("\uFEFF")))
}

// manifest is what lode reads of package.json and composer.json.
type manifest struct {
	Scripts        struct{ Test any } // Composer's may be a list
	PackageManager string
	DevEngines     struct{ PackageManager json.RawMessage }
}

func (p project) manifest(name string) (m manifest) {
	_ = json.Unmarshal([]byte(p.read(name)), &m) // a field of another type leaves the others read
	return m
}

func (m manifest) testScript() string {
	script, _ := m.Scripts.Test.(string)
	if strings.Contains(script, "no test specified") { // as npm init writes it
		return ""
	}
	return script
}

func (p project) canRun(name string) bool {
	info, err := os.Stat(p.path(name))
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// installedIn is the folder on PATH that holds program, or "".
func installedIn(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return filepath.Dir(path)
}
