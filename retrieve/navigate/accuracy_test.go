package navigate_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve/navigate"
)

// TestUsesAgreeWithTheTypeChecker measures against go/types, on the modules whose folders REFS_MODULES lists.
// Only the type checker needs their dependencies. REFS_SEED draws another sample, and -v lists each mistake.
func TestUsesAgreeWithTheTypeChecker(t *testing.T) {
	goModules := os.Getenv("REFS_MODULES")
	if goModules == "" {
		t.Skip("set REFS_MODULES to the folders of some Go modules, as in PATH")
	}
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("REFS_SEED"), "1"), 10, 64)
	for _, dir := range filepath.SplitList(goModules) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			m := typeCheck(t, dir)
			ix, err := index.Open(dir, index.Options{Dir: t.TempDir()})
			if err != nil {
				t.Fatal(err)
			}
			var all, spelled tally
			for _, kind := range []string{"function", "method", "type", "shared method"} {
				var one, bySpelling tally
				for _, name := range draw(m.names[kind], seed) {
					got, want := m.compare(t, ix, name)
					one.add(got)
					bySpelling.add(want)
				}
				fmt.Printf("%s, %s: %v; by spelling, precision %.3f\n", filepath.Base(dir), kind, one, bySpelling.precision())
				if kind != "shared method" {
					all.add(one)
					spelled.add(bySpelling)
				}
			}
			fmt.Printf("%s, the first three: %v; by spelling, precision %.3f\n", filepath.Base(dir), all, spelled.precision())
			callees, subtypes := m.compareTrees(t, ix, navigate.Callees, m.callees, seed), m.compareTrees(t, ix, navigate.Subtypes, m.subtypes, seed)
			fmt.Printf("%s, callees: %v\n%[1]s, subtypes: %[3]v\n", filepath.Base(dir), callees, subtypes)
			if all.precision() < 0.9 || all.recall() < 0.98 {
				t.Error("precision must be at least 0.9, and recall 0.98")
			}
		})
	}
}

// draw picks up to 100 of a map's keys.
func draw[V any](from map[string]V, seed uint64) []string {
	keys := slices.Sorted(maps.Keys(from))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys[:min(len(keys), 100)]
}

// tally counts lines.
type tally struct{ names, wanted, given, right, certain, certainRight, viaWanted, viaGiven, viaRight int }

func (a *tally) add(b tally) {
	*a = tally{
		a.names + b.names, a.wanted + b.wanted, a.given + b.given, a.right + b.right,
		a.certain + b.certain, a.certainRight + b.certainRight,
		a.viaWanted + b.viaWanted, a.viaGiven + b.viaGiven, a.viaRight + b.viaRight,
	}
}

func (a tally) precision() float64 { return float64(a.right) / float64(a.given) }
func (a tally) recall() float64    { return float64(a.right) / float64(a.wanted) }

func (a tally) String() string {
	return fmt.Sprintf("%d names, %d uses, precision %.3f, recall %.3f; certain alone %.3f and %.3f; through interfaces, %d right of %d given and %d wanted",
		a.names, a.wanted,
		a.precision(), a.recall(), float64(a.certainRight)/float64(a.certain), float64(a.certainRight)/float64(a.wanted),
		a.viaRight, a.viaGiven, a.viaWanted)
}

// module is what the type checker knows. A place is path:line, and an object is place:name.
type module struct {
	names   sets            // by kind
	uses    sets            // places by object
	via     sets            // places by method, where an interface may dispatch to it
	spelled sets            // places by name
	checked map[string]bool // files, as build tags leave some out

	// The places of definitions, by the place and name of a function or an interface.
	callees, subtypes sets
}

type sets map[string]map[string]bool

// dispatch is a use of a method of an interface.
type dispatch struct {
	receiver *types.Interface
	place    string
}

func insert(into sets, key, member string) {
	if into[key] == nil {
		into[key] = map[string]bool{}
	}
	into[key][member] = true
}

func typeCheck(t *testing.T, dir string) module {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Tests: true, Mode: packages.LoadAllSyntax}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot type-check %s: %v", dir, err)
	}
	m := module{sets{}, sets{}, sets{}, sets{}, map[string]bool{}, sets{}, sets{}}
	m.addTrees(dir, loaded)
	methods, concrete, abstract := sets{}, map[*types.Func]string{}, map[string][]dispatch{}
	for _, p := range loaded {
		for id, object := range p.TypesInfo.Uses {
			at, defined := p.Fset.PositionFor(id.Pos(), false), p.Fset.PositionFor(object.Pos(), false)
			if file, ok := strings.CutPrefix(at.Filename, dir+"/"); ok {
				place := fmt.Sprintf("%s:%d", file, at.Line)
				if v, ok := object.(*types.Var); !ok || v.Kind() == types.PackageVar { // a parameter may share its function's name
					insert(m.uses, fmt.Sprintf("%s:%d:%s", strings.TrimPrefix(defined.Filename, dir+"/"), defined.Line, id.Name), place)
				}
				insert(m.spelled, id.Name, place)
				m.checked[file] = true
			}
		}
		for selector, s := range p.TypesInfo.Selections {
			at := p.Fset.Position(selector.Sel.Pos())
			method, isMethod := s.Obj().(*types.Func)
			if !isMethod || !strings.HasPrefix(at.Filename, dir+"/") {
				continue
			}
			if types.IsInterface(s.Recv()) {
				place := fmt.Sprintf("%s:%d", strings.TrimPrefix(at.Filename, dir+"/"), at.Line)
				abstract[method.Name()] = append(abstract[method.Name()], dispatch{s.Recv().Underlying().(*types.Interface), place})
			}
		}
		for id, object := range p.TypesInfo.Defs {
			file, ok := strings.CutPrefix(p.Fset.Position(id.Pos()).Filename, dir+"/")
			if !ok || object == nil || strings.HasSuffix(file, "_test.go") || id.Name == "_" || id.Name == "init" {
				continue
			}
			// The file's name picks one of several packages' namesakes.
			prefix := strings.TrimSuffix(filepath.Base(file), ".go") + "."
			if function, ok := object.(*types.Func); ok && function.Signature().Recv() != nil {
				if owner, ok := types.Unalias(pointee(function.Signature().Recv().Type())).(*types.Named); ok {
					insert(m.names, "method", prefix+owner.Obj().Name()+"."+id.Name)
					concrete[function] = fmt.Sprintf("%s:%d:%s", file, p.Fset.Position(id.Pos()).Line, id.Name)
					insert(methods, id.Name, prefix+owner.Obj().Name()+"."+id.Name)
				}
			} else if ok {
				insert(m.names, "function", prefix+id.Name)
			} else if _, ok := object.(*types.TypeName); ok && object.Parent() == p.Types.Scope() {
				insert(m.names, "type", prefix+id.Name)
			}
		}
	}
	for method, object := range concrete {
		owner := pointee(method.Signature().Recv().Type())
		for _, call := range abstract[method.Name()] {
			if types.Implements(owner, call.receiver) || types.Implements(types.NewPointer(owner), call.receiver) {
				insert(m.via, object, call.place)
			}
		}
	}
	for _, namesakes := range methods {
		for name := range namesakes {
			if len(namesakes) > 1 {
				insert(m.names, "shared method", name)
			}
		}
	}
	return m
}

func pointee(t types.Type) types.Type {
	if p, ok := t.(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// compare scores lode's uses of the definitions that it gives for a name, and those that spelling alone would give.
func (m module) compare(t *testing.T, ix *index.Index, name string) (got, bySpelling tally) {
	a, err := navigate.Lookup(t.Context(), ix, navigate.Question{Name: name, Relations: []navigate.Relation{navigate.Uses}, Limit: 1 << 20})
	if err != nil {
		t.Fatal(err)
	} else if len(a.Definitions) == 0 {
		t.Logf("%s: no definition", name)
		return got, bySpelling
	}
	base, want, via := name[strings.LastIndexByte(name, '.')+1:], map[string]bool{}, map[string]bool{}
	for _, d := range a.Definitions {
		maps.Copy(want, m.uses[fmt.Sprintf("%s:%d:%s", d.Path, d.Line, base)])
		maps.Copy(via, m.via[fmt.Sprintf("%s:%d:%s", d.Path, d.Line, base)])
	}
	maps.DeleteFunc(via, func(place string, _ bool) bool { return want[place] })
	got = tally{names: 1, wanted: len(want), viaWanted: len(via)}
	bySpelling = tally{given: len(m.spelled[base]), right: len(want)}
	for _, r := range a.References {
		place := fmt.Sprintf("%s:%d", r.Path, r.Line)
		if !m.checked[r.Path] {
			continue
		}
		if r.Via != "" {
			got.viaGiven++
			if via[place] {
				got.viaRight++
			} else {
				t.Logf("%s: wrong, through %s: %s %s", name, r.Via, place, r.Text)
			}
			continue
		}
		if !want[place] {
			t.Logf("%s: wrong, certain=%v: %s %s", name, r.Certain, place, r.Text)
		}
		got.add(scored(want[place], r.Certain))
		delete(want, place)
	}
	for place := range want {
		t.Logf("%s: missed: %s", name, place)
	}
	return got, bySpelling
}

// addTrees notes the module's functions that each of its functions calls, and the types that implement each interface.
func (m module) addTrees(dir string, loaded []*packages.Package) {
	place := func(o types.Object) (string, bool) {
		at := loaded[0].Fset.Position(o.Pos())
		return strings.CutPrefix(fmt.Sprintf("%s:%d", at.Filename, at.Line), dir+"/")
	}
	var named []types.Object
	for _, p := range loaded {
		for _, object := range p.TypesInfo.Defs {
			if name, ok := object.(*types.TypeName); ok && !name.IsAlias() && name.Parent() == p.Types.Scope() {
				named = append(named, name)
			}
		}
		for _, file := range p.Syntax {
			for _, declaration := range file.Decls {
				function, isFunction := declaration.(*ast.FuncDecl)
				for node := range ast.Preorder(declaration) {
					call, isCall := node.(*ast.CallExpr)
					if !isFunction || !isCall {
						continue
					}
					if callee, ok := typeutil.Callee(p.TypesInfo, call).(*types.Func); ok {
						from, _ := place(p.TypesInfo.Defs[function.Name])
						if to, own := place(callee); own {
							insert(m.callees, from+":"+function.Name.Name, to)
						}
					}
				}
			}
		}
	}
	for _, base := range named {
		iface, ok := base.Type().Underlying().(*types.Interface)
		from, _ := place(base)
		for _, sub := range named {
			if to, own := place(sub); own && ok && iface.NumMethods() > 0 && !types.IsInterface(sub.Type()) &&
				types.Implements(types.NewPointer(sub.Type()), iface) {
				insert(m.subtypes, from+":"+base.Name(), to)
			}
		}
	}
}

// compareTrees scores the first level of a tree, for names that have one definition. Constructed types among the callees,
// and interfaces among the subtypes, are left out, as addTrees does not list them.
func (m module) compareTrees(t *testing.T, ix *index.Index, relation navigate.Relation, wanted sets, seed uint64) (got tally) {
	for _, key := range draw(wanted, seed) {
		parts, want := strings.Split(key, ":"), maps.Clone(wanted[key])
		name := strings.TrimSuffix(filepath.Base(parts[0]), ".go") + "." + parts[2]
		a, err := navigate.Lookup(t.Context(), ix, navigate.Question{Name: name, Relations: []navigate.Relation{relation}, Limit: 1 << 20})
		if err != nil {
			t.Fatal(err)
		} else if len(a.Definitions) != 1 {
			continue
		}
		got.add(tally{names: 1, wanted: len(want)})
		for _, node := range *a.Tree(relation) {
			place, isFunction := fmt.Sprintf("%s:%d", node.Path, node.Line), strings.HasPrefix(node.Text, "func ") || strings.Contains(node.Symbol, ".")
			if !want[place] && (!m.checked[node.Path] || relation == navigate.Callees && !isFunction ||
				relation == navigate.Subtypes && strings.Contains(node.Text, " interface")) {
				continue
			} else if !want[place] {
				t.Logf("%s, %s: wrong, certain=%v: %s %s", name, relation, node.Certain, place, node.Text)
			}
			got.add(scored(want[place], node.Certain))
			delete(want, place)
		}
		for place := range want {
			t.Logf("%s, %s: missed: %s", name, relation, place)
		}
	}
	return got
}

// scored is the tally of one line that lode gave.
func scored(isRight, isCertain bool) tally {
	one := tally{given: 1}
	if isRight {
		one.right = 1
	}
	if isCertain {
		one.certain, one.certainRight = 1, one.right
	}
	return one
}
