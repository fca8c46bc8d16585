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

// layers run from the bottom up. A package may import those of its own layer and of the
// layers before it. So nothing up to ./search knows of tools or agents, the agent knows
// no front end, and only tests use the test kit. A name without ./ is under internal/.
var layers = []struct{ name, packages string }{
	{"helpers", `amount atomicfile defuse errkind git httpurl lifeline mapped parallel paths placeholder secret simd term textfile words`},
	{"formats", `config frontmatter hub safetensors tokenizer`},
	{"chunker", `chunker`},
	{"index", `index index/embed`},
	{"retrieve", `retrieve retrieve/navigate`},
	{"ranking and measuring", `eval opensearch rerank rerank/internal/features`},
	{"codebase", `codebase render`},
	{"search API", `./search`},
	{"tools", `tools tools/mcp tools/permission tools/sandbox tools/shell tools/web`},
	{"agent's parts", `agent/llm agent/memory agent/session agent/skill agent/subagent agent/suite agent/undo`},
	{"agent", `agent`},
	{"around the agent", `agent/plan agent/stats audit chatmodel eval/tasks github telemetry`},
	{"app", `app`},
	{"on the app", `./agent doctor fixissue trial`},
	{"front ends' parts", `chat console editor inspect markup transcript`},
	{"front ends", `acp mcpserver tui tui/feed tui/finder tui/input tui/screen web`},
	{"programs", `./cmd/lode bench bench/remote rerank/fit`},
	{"test kit", `testkit/browsertest testkit/embedtest testkit/githubtest testkit/modeltest testkit/projecttest testkit/proptest testkit/ptytest testkit/testenv`},
}

// public are the packages that another module can import.
var public = []string{"agent", "search"}

// sources parses the files that are not tests, for every platform, and lists them by folder.
func sources(t *testing.T) map[string][]*ast.File {
	root, packages := os.DirFS("../.."), map[string][]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (base == "testdata" || base == "node_modules" || base[0] == '.' || base[0] == '_' || isModule(root, name)):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.SkipObjectResolution)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// isModule reports a folder that Go leaves out of the module around it, such as an unpacked release.
func isModule(root fs.FS, dir string) bool {
	_, err := fs.Stat(root, path.Join(dir, "go.mod"))
	return err == nil
}

// ownImport is the folder of an imported package, if it is one of the module's.
func ownImport(spec *ast.ImportSpec) (dir string, ok bool) {
	imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return strings.CutPrefix(imported, module)
}

func faults(packages map[string][]*ast.File) (found []string) {
	report := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	level := map[string]int{}
	for i, layer := range layers {
		for name := range strings.FieldsSeq(layer.packages) {
			dir, ok := strings.CutPrefix(name, "./")
			if !ok {
				dir = "internal/" + name
			}
			if level[dir] = i; packages[dir] == nil {
				report("%s is in the table of layers, and does not exist", dir)
			}
		}
	}
	for dir, files := range packages {
		if !strings.HasPrefix(dir, "internal/") && files[0].Name.Name != "main" && !slices.Contains(public, dir) {
			report("%s can be imported by other modules: move it under internal/", dir)
		}
		own, placed := level[dir]
		if !placed {
			report("%s has no layer: add it to the table", dir)
			continue
		}
		for _, file := range files {
			for _, spec := range file.Imports {
				if other, ok := ownImport(spec); ok && level[other] > own {
					report("%s (%s) imports %s, which is above it (%s)", dir, layers[own].name, other, layers[level[other]].name)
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

func TestEachBreachOfTheLayersIsNamed(t *testing.T) {
	packages := sources(t)
	for _, c := range []struct{ dir, imports, want string }{
		{"internal/index", "internal/retrieve", "internal/index (index) imports internal/retrieve"},
		{"search", "internal/tools", "search (search API) imports internal/tools"},
		{"internal/agent", "internal/console", "internal/agent (agent) imports internal/console"},
		{"cmd/lode", "internal/testkit/testenv", "cmd/lode (programs) imports internal/testkit/testenv"},
		{"internal/novel", "internal/git", "internal/novel has no layer"},
		{"novel", "internal/git", "novel can be imported"},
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
