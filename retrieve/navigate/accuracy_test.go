package navigate_test

import (
	"cmp"
	"fmt"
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
	const perKind = 100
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
				names := slices.Sorted(maps.Keys(m.names[kind]))
				rand.New(rand.NewPCG(seed, 0)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
				var one, bySpelling tally
				for _, name := range names[:min(len(names), perKind)] {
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
			if all.precision() < 0.9 || all.recall() < 0.98 {
				t.Error("precision must be at least 0.9, and recall 0.98")
			}
		})
	}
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
	via     sets            // places by method, where an interface of the module may dispatch to it
	spelled sets            // places by name
	checked map[string]bool // files, as build tags leave some out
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
	m := module{sets{}, sets{}, sets{}, sets{}, map[string]bool{}}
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
			if !isMethod || !strings.HasPrefix(p.Fset.Position(method.Pos()).Filename, dir+"/") {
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
		one := tally{given: 1}
		if want[place] {
			one.right = 1
		} else {
			t.Logf("%s: wrong, certain=%v: %s %s", name, r.Certain, place, r.Text)
		}
		if r.Certain {
			one.certain, one.certainRight = 1, one.right
		}
		got.add(one)
		delete(want, place)
	}
	for place := range want {
		t.Logf("%s: missed: %s", name, place)
	}
	return got, bySpelling
}
