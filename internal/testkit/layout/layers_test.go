// Package layout has only tests, of the module's shape: which way imports run,
// and which names it exports.
package layout

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/lode/lode/"

// layers run from the bottom up. A package may import those of its own layer and of the layers before it. So nothing
// up to search knows of tools or agents, the agent knows no front end, and only tests use the test kit.
// A folder stands for the packages below it too, unless they are listed themselves.
var layers = []struct{ name, folders string }{
	{"helpers", `internal/disk internal/errkind internal/git internal/httpurl internal/lifeline internal/ml internal/parallel
		internal/picture internal/retry internal/secret internal/term internal/text internal/config`},
	{"chunker", `chunker`},
	{"index", `index`},
	{"retrieve", `retrieve`},
	{"ranking and teams", `rerank retrieve/opensearch`},
	{"project", `internal/project`},
	{"search API", `search`},
	{"measuring", `eval internal/ui/render`},
	{"tools", `tools`},
	{"agent", `agent/`},
	{"around the agent", `eval/tasks internal/github internal/report/audit internal/report/stats internal/report/telemetry`},
	{"app", `internal/app`},
	{"on the app", `agent eval/trial internal/doctor internal/github/fixissue`},
	{"front ends", `internal/app/chat internal/app/command internal/report internal/ui`},
	{"programs", `cmd eval/bench eval/ctags eval/fit`},
	{"test kit", `internal/testkit`},
}

// public are the packages that the manual documents, whose names are promised.
var public = []string{"agent", "search"}

// root is the module's folder.
const root = "../../../"

// sources parses the files that are not tests, for every platform, and lists them by folder.
func sources(t *testing.T) map[string][]*ast.File {
	tree, packages := os.DirFS(root), map[string][]*ast.File{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (base == "testdata" || base == "node_modules" || base[0] == '.' || base[0] == '_' || isModule(tree, name)):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), root+name, nil, parser.SkipObjectResolution|parser.ParseComments)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// isModule reports a folder that Go leaves out of the module around it, such as an unpacked release.
func isModule(tree fs.FS, dir string) bool {
	_, err := fs.Stat(tree, path.Join(dir, "go.mod"))
	return err == nil
}

// ownImport is the folder of an imported package, if it is one of the module's.
func ownImport(spec *ast.ImportSpec) (dir string, ok bool) {
	imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return strings.CutPrefix(imported, module)
}

// layerOf finds the layer that lists dir or the nearest folder above it. A name that ends in / lists only what is below it.
func layerOf(dir string) (level int, found bool) {
	for folder := dir; folder != "."; folder = path.Dir(folder) {
		for _, name := range []string{folder + "/", folder} {
			for i, layer := range layers {
				if name != dir+"/" && slices.Contains(strings.Fields(layer.folders), name) {
					return i, true
				}
			}
		}
	}
	return 0, false
}

func faults(packages map[string][]*ast.File) (found []string) {
	report := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	for dir, files := range packages {
		own, placed := layerOf(dir)
		if !placed {
			report("%s has no layer: add it to the table", dir)
			continue
		}
		for _, file := range files {
			for _, spec := range file.Imports {
				other, ours := ownImport(spec)
				if level, _ := layerOf(other); ours && level > own {
					report("%s (%s) imports %s, which is above it (%s)", dir, layers[own].name, other, layers[level].name)
				}
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestImportsRunOneWay(t *testing.T) {
	for _, fault := range faults(sources(t)) {
		t.Error(fault)
	}
}

func TestUndocumentedPackagesPromiseNothing(t *testing.T) {
	const caveat = "Its names may change in any release."
	hasCaveat := func(file *ast.File) bool {
		return strings.HasSuffix(strings.Join(strings.Fields(file.Doc.Text()), " "), caveat)
	}
	for dir, files := range sources(t) {
		importable := files[0].Name.Name != "main" && !slices.Contains(strings.Split(dir, "/"), "internal")
		if importable && !slices.Contains(public, dir) && !slices.ContainsFunc(files, hasCaveat) {
			t.Errorf("the package comment of %s must end with %q", dir, caveat)
		}
	}
}

func TestEachBreachOfTheLayersIsNamed(t *testing.T) {
	packages := sources(t)
	for _, c := range []struct{ dir, imports, want string }{
		{"index", "retrieve", "index (index) imports retrieve"},
		{"retrieve/opensearch", "tools", "retrieve/opensearch (ranking and teams) imports tools"},
		{"search", "tools", "search (search API) imports tools"},
		{"agent/loop", "agent", "agent/loop (agent) imports agent,"},
		{"agent/loop", "internal/ui/console", "agent/loop (agent) imports internal/ui/console"},
		{"cmd/lode", "internal/testkit/testenv", "cmd/lode (programs) imports internal/testkit/testenv"},
		{"internal/novel", "internal/git", "internal/novel has no layer"},
	} {
		broken := maps.Clone(packages)
		broken[c.dir] = append(slices.Clip(broken[c.dir]), parse(t, fmt.Sprintf("package p; import %q", module+c.imports)))
		if got := strings.Join(faults(broken), "\n"); !strings.Contains(got, c.want) {
			t.Errorf("want %q among the faults, got %q", c.want, got)
		}
	}
}

func parse(t *testing.T, source string) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}
