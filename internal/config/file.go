package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// file is a TOML file of settings: the parts that are valid, and the problems of the rest.
type file struct {
	values   []Value
	profiles map[string]Profile
	servers  []Server
	problems []Problem
	sum      string // of its text; empty if there is no such file

	path  string
	lines map[string]int // where each key first appears, by its parts joined with NULs
}

func readFile(path string, layer Layer) file {
	f := file{path: path}
	content, err := readText(path)
	if err != nil {
		if !isAbsent(err) {
			f.problems = []Problem{{Source: path, Message: err.Error()}}
		}
		return f
	}
	f.sum = fmt.Sprintf("%x", sha256.Sum256(content))
	var table map[string]any
	if err := toml.Unmarshal(content, &table); err != nil {
		problem := Problem{Source: path, Message: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			problem.Source = fmt.Sprintf("%s:%d", path, line)
		}
		f.problems = []Problem{problem}
		return f
	}
	f.lines = keyLines(content)
	if err := checkVersion(table); err != nil {
		f.fault([]string{"version"}, "%s", err)
		return f
	}
	delete(table, "version")
	for _, name := range f.inOrder(table) {
		setting := new(Values).Lookup(name)
		if name == "profiles" {
			f.readProfiles(table[name])
		} else if name == "mcp" {
			f.readServers(table[name])
		} else if !setting.inFiles() {
			f.unknown(name)
		} else if typed, err := setting.parse(table[name]); err != nil {
			f.problems = append(f.problems, Problem{name, f.source(name), fmt.Sprintf("%s must be %s", name, err)})
		} else {
			f.values = append(f.values, newValue(name, typed, layer, f.source(name)))
		}
	}
	return f
}

func (s Setting) inFiles() bool { return s.Key != "" && !s.flagOnly }

// fileVersion is the format of settings, and that of a file which names none.
const fileVersion = 1

// checkVersion refuses a file whose keys may have other meanings than they have here.
func checkVersion(table map[string]any) error {
	value, named := table["version"]
	switch version, _ := value.(int64); {
	case version > fileVersion:
		return fmt.Errorf("it has format %d, and this lode reads up to %d: upgrade lode", version, fileVersion)
	case named && version < 1:
		return fmt.Errorf("version must be %d, or left out", fileVersion)
	}
	return nil
}

func (f *file) line(path ...string) int { return f.lines[strings.Join(path, "\x00")] }

func (f *file) source(path ...string) string { return fmt.Sprintf("%s:%d", f.path, f.line(path...)) }

// inOrder lists the keys of the table at path as the file has them.
func (f *file) inOrder(table map[string]any, path ...string) []string {
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(f.line(below(path, a)...)-f.line(below(path, b)...), cmp.Compare(a, b))
	})
}

func below(path []string, name string) []string { return append(slices.Clip(path), name) }

func (f *file) fault(path []string, format string, args ...any) {
	f.problems = append(f.problems, Problem{Source: f.source(path...), Message: fmt.Sprintf(format, args...)})
}

func (f *file) unknown(path ...string) {
	name, hint := strings.ToLower(strings.ReplaceAll(path[len(path)-1], "-", "_")), ""
	switch isKey := new(Values).Lookup(name).inFiles(); {
	case isKey && len(path) == 1:
		hint = "; write " + name
	case isKey && name != "window":
		hint = "; settings go above the first [table]"
	case strings.HasSuffix(name, "key"):
		hint = "; keys are kept by `lode login`, not in settings"
	}
	f.fault(path, "unknown key %q%s", strings.Join(path, "."), hint)
}

// keyLines takes a document that is known to be valid.
func keyLines(content []byte) map[string]int {
	lines := map[string]int{}
	line, counted := 1, uint32(0)
	var visit func(path []string, node *unstable.Node) []string
	visit = func(path []string, node *unstable.Node) []string {
		for parts := node.Key(); parts.Next(); {
			offset := max(parts.Node().Raw.Offset, counted)
			line, counted = line+bytes.Count(content[counted:offset], []byte{'\n'}), offset
			path = below(path, string(parts.Node().Data))
			joined := strings.Join(path[:min(len(path), maxDepth)], "\x00")
			lines[joined] = cmp.Or(lines[joined], line)
			if len(path) > maxDepth {
				return path
			}
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for children := node.Value().Children(); children.Next(); {
				visit(path, children.Node())
			}
		}
		return path
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset(content); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(table, node)
		} else {
			table = visit(nil, node)
		}
	}
	return lines
}

// maxDepth is that of profiles.NAME.models.NAME.window.
const maxDepth = 5

func (f *file) eachKey(path []string, value any, visit func(path []string, name string, value any)) {
	table, ok := value.(map[string]any)
	if !ok {
		f.fault(path, "%s must be a table", strings.Join(path, "."))
	}
	for _, name := range f.inOrder(table, path...) {
		visit(below(path, name), name, table[name])
	}
}

// parseAt records a fault if the value at path does not parse.
func parseAt[T any](f *file, path []string, parse func(any) (T, error), value any) T {
	typed, err := parse(value)
	if err != nil {
		f.fault(path, "%s must be %s", strings.Join(path, "."), err)
	}
	return typed
}
