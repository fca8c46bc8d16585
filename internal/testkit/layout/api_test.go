package layout

import (
	"flag"
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite testdata/api.golden")

// Every line of the golden file is a promise: a release may add lines, and may not change or remove one.
func TestTheExportedNamesAreAsPromised(t *testing.T) {
	const golden = "testdata/api.golden"
	packages := sources(t)
	var lines []string
	for _, dir := range public {
		for _, file := range packages[dir] {
			for _, line := range exported(file) {
				lines = append(lines, dir+"."+line+"\n")
			}
			for _, name := range leaked(file) {
				t.Errorf("package %s exports %s, which is internal: give it a type of its own", dir, name)
			}
		}
	}
	slices.Sort(lines)
	got := strings.Join(lines, "")
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified(golden, "now", string(want), got); diff != "" {
		t.Errorf("the API has changed; -update records an addition, and anything else breaks its users:\n%s", diff)
	}
}

func TestAnInternalTypeInTheAPIIsFound(t *testing.T) {
	file := parse(t, `package p; import (inner "`+module+`internal/agent"; "`+module+`internal/index"; "context")
		type Alias = inner.A
		type Struct struct { Field []index.B; hidden inner.Hidden }
		func Func(context.Context) *inner.C { return inner.Body }
		var Err = inner.D`)
	exported(file)
	if got, want := leaked(file), []string{"inner.A", "index.B", "inner.C", "inner.D"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// exported gives a line for each exported name, field and method. It trims file to them.
func exported(file *ast.File) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	ast.FileExports(file)
	file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
		f, ok := decl.(*ast.FuncDecl)
		return ok && f.Recv != nil && !ast.IsExported(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"))
	})
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Body = nil; node.Recv != nil {
				receiver, pointer := strings.CutPrefix(types.ExprString(node.Recv.List[0].Type), "*")
				if name = receiver + "." + name; pointer {
					name += " (on a pointer)"
				}
			}
			add("%s %s", name, types.ExprString(node.Type))
		case *ast.ValueSpec:
			for i, name := range node.Names {
				if node.Type != nil && i < len(node.Values) {
					add("%s %s = %s", name, types.ExprString(node.Type), types.ExprString(node.Values[i]))
				} else {
					add("%s value", name)
				}
			}
		case *ast.TypeSpec:
			structure, ok := node.Type.(*ast.StructType)
			if !ok {
				add("%s type %s", node.Name, types.ExprString(node.Type))
				break
			}
			add("%s type struct", node.Name)
			for _, field := range structure.Fields.List {
				kind := types.ExprString(field.Type)
				if field.Tag != nil {
					kind += " " + field.Tag.Value
				}
				if field.Names == nil {
					add("%s embeds %s", node.Name, kind)
				}
				for _, name := range field.Names {
					add("%s.%s %s", node.Name, name, kind)
				}
			}
		}
		return true
	})
	return lines
}

// leaked lists the internal names that a trimmed file still mentions.
func leaked(file *ast.File) (names []string) {
	internal := map[string]bool{}
	for _, spec := range file.Imports {
		if dir, ok := ownImport(spec); ok && spec.Name != nil {
			internal[spec.Name.Name] = true
		} else if ok {
			internal[path.Base(dir)] = true
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && internal[types.ExprString(selector.X)] {
			names = append(names, types.ExprString(selector))
		}
	}
	return names
}
