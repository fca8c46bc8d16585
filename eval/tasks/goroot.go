package tasks

import (
	"cmp"
	"context"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// module is the import path of a tree made of the standard library's packages.
const module = "example.com/kit"

type toolchain struct {
	root, version string
}

func findToolchain(ctx context.Context) (toolchain, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOVERSION")
	cmd.Dir = "/" // a go.mod in the current folder could pick another toolchain than the tree's
	out, err := cmd.Output()
	if err != nil {
		return toolchain{}, fmt.Errorf("its code is copied from a Go toolchain, and go env failed: %w", err)
	}
	root, rest, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	name, _, _ := strings.Cut(strings.TrimPrefix(rest, "devel "), " ")
	if !version.IsValid(name) {
		return toolchain{}, fmt.Errorf("cannot tell which Go %q is", rest)
	}
	return toolchain{root, name}, nil
}

// copyGoSource makes the tree a module of these packages, without their tests.
// Tests that are in the tree stay, and any other Go file of the packages goes.
func copyGoSource(ctx context.Context, tree *os.Root, packages []string) error {
	goroot, err := findToolchain(ctx)
	if err != nil {
		return err
	}
	manifest := fmt.Sprintf("module %s\n\ngo %s\n", module, strings.TrimPrefix(version.Lang(goroot.version), "go"))
	if err := put(tree, "go.mod", 0, []byte(manifest)); err != nil {
		return err
	}
	if licence, err := os.ReadFile(filepath.Join(goroot.root, "LICENSE")); err == nil { // distributions move it
		if err := put(tree, "LICENSE", 0, licence); err != nil {
			return err
		}
	}
	return goroot.replace(tree, packages, false)
}

// copyGoTests puts the toolchain's tests of these packages in the place of the
// tree's, whose names might clash with them.
func copyGoTests(ctx context.Context, tree *os.Root, packages []string) error {
	goroot, err := findToolchain(ctx)
	if err != nil {
		return err
	}
	return goroot.replace(tree, packages, true)
}

// replace swaps either the test files of packages or their other Go files for the toolchain's.
func (g toolchain) replace(tree *os.Root, packages []string, tests bool) error {
	source := os.DirFS(filepath.Join(g.root, "src"))
	inModule := func(name string) bool {
		return slices.Contains(packages, name) || len(goFiles(tree.FS(), name, false)) > 0
	}
	for _, dir := range packages {
		names := goFiles(source, dir, tests)
		if len(names) == 0 {
			return fmt.Errorf("%s in %s lacks the source or the tests of %s: install a complete Go toolchain", g.version, g.root, dir)
		}
		for _, name := range goFiles(tree.FS(), dir, tests) {
			if err := tree.RemoveAll(name); err != nil {
				return err
			}
		}
		for _, name := range names {
			code, err := fs.ReadFile(source, name)
			if err != nil {
				return err
			}
			moved, private := moveImports(string(code), inModule)
			switch {
			case private != "" && tests:
				continue
			case private != "":
				return fmt.Errorf("%s of %s imports %s, which go_source must list too", name, g.version, private)
			}
			if err := put(tree, name, 0, []byte(moved)); err != nil {
				return err
			}
		}
		if data := path.Join(dir, "testdata"); tests {
			if _, err := fs.Stat(source, data); err == nil {
				if err := cmp.Or(tree.RemoveAll(data), copyInto(tree, data, source, data)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func goFiles(files fs.FS, dir string, tests bool) []string {
	names, _ := fs.Glob(files, dir+"/*.go")
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") != tests })
}

// moveImports points the imports of formatted code at the module's packages. It
// also returns an import, if there is one, that only the standard library may have.
func moveImports(code string, inModule func(string) bool) (moved, private string) {
	var out, own strings.Builder // own gathers a block's moved imports, as gofmt wants each group sorted
	inBlock := false
	for line := range strings.Lines(code) {
		if inBlock && strings.HasPrefix(line, ")") && own.Len() > 0 {
			out.WriteString("\n" + own.String())
			own.Reset()
		}
		inBlock = strings.HasPrefix(line, "import (") || inBlock && !strings.HasPrefix(line, ")")
		if parts := strings.Split(line, `"`); len(parts) > 2 && (inBlock || strings.HasPrefix(line, "import ")) {
			if name := parts[1]; inModule(name) {
				line = strings.Replace(line, `"`, `"`+module+"/", 1)
				if inBlock {
					own.WriteString(line)
					continue
				}
			} else if strings.Contains("/"+name+"/", "/internal/") {
				private = name
			}
		}
		out.WriteString(line)
	}
	return out.String(), private
}
