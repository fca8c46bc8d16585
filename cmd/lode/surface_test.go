package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/cmd/lode/internal/task"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/config"
)

var update = flag.Bool("update", false, "rewrite testdata/surface.golden")

// TestSurface records all that scripts and other programs may rely on. In a
// diff, a line that is gone or changed is a broken promise.
func TestSurface(t *testing.T) {
	const golden = "testdata/surface.golden"
	s := loadSource(t)
	got := "Written by: go test ./cmd/lode -run TestSurface -update\nA ? marks a field that may be absent.\n"
	for _, section := range []struct {
		title string
		lines []string
	}{
		{"Commands and flags", commandSurface()},
		{"Settings", settingSurface()},
		{"Other variables", s.texts(`/lode/`, `^LODE_[A-Z_]*[A-Z]$`)},
		{"Exit codes", s.exitCodes()},
		{"Statuses of a task, with their exit codes", s.statuses()},
		{"JSON of commands", s.outputs()},
		{"Events", s.events()},
		{"HTTP routes", s.texts(`/internal/ui/web$`, `^(/api/v\d+|(GET|POST|PUT|PATCH|DELETE) /\S+)$`)},
		{"Slash commands", slashCommands()},
		{"Tools of the agent", s.tools()},
		{"Tools of the MCP server", servedTools(t)},
	} {
		if len(section.lines) == 0 {
			t.Errorf("found nothing for %q", section.title)
		}
		got += "\n# " + section.title + "\n" + strings.Join(section.lines, "\n") + "\n"
	}
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || string(want) != got {
		t.Errorf("the surface has changed; if that is meant, pass -update\n%s", diff.Diff(golden, want, "now", []byte(got)))
	}
}

func commandSurface() (lines []string) {
	for _, cmd := range everyCommand() {
		lines = append(lines, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			line := "  --" + f.Name
			if f.Shorthand != "" {
				line += " -" + f.Shorthand
			}
			if line += " " + f.Value.Type(); !slices.Contains([]string{"", "false", "0", "[]"}, f.DefValue) {
				line += " = " + f.DefValue
			}
			lines = append(lines, line)
		})
	}
	return lines
}

func settingSurface() (lines []string) {
	for _, v := range config.Resolve().List() {
		line := v.Key + " LODE_" + strings.ToUpper(v.Key)
		if choices := new(config.Values).Lookup(v.Key).Choices; choices != nil {
			line += " " + strings.Join(choices, "|")
		}
		if v.Text != "" {
			line += " = " + v.Text
		}
		lines = append(lines, line)
	}
	return lines
}

func slashCommands() (lines []string) {
	for _, c := range command.Table() {
		lines = append(lines, strings.TrimSpace("/"+c.Name+" "+c.Arguments))
	}
	return sorted(lines)
}

func servedTools(t *testing.T) (lines []string) {
	server := newServed(t).start("--tools", "read,grep,find,edit,write,bash,issue_read,pr_create", "--sandbox", "none")
	listed, err := server.session.ListTools(t.Context(), nil)
	server.must(err)
	for _, tool := range listed.Tools {
		schema := tool.InputSchema.(map[string]any)
		required, _ := schema["required"].([]any)
		var arguments []string
		for name, property := range schema["properties"].(map[string]any) {
			if !slices.Contains(required, any(name)) {
				name += "?"
			}
			arguments = append(arguments, fmt.Sprint(name, " ", property.(map[string]any)["type"]))
		}
		lines = append(lines, tool.Name+": "+strings.Join(sorted(arguments), ", "))
	}
	return sorted(lines)
}

func sorted(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

// source is the type-checked code of the binary, without its dependencies.
type source struct {
	*testing.T
	packages []*packages.Package
}

func loadSource(t *testing.T) source {
	main, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps}, ".")
	if err != nil {
		t.Fatal(err)
	}
	var own []string
	packages.Visit(main, nil, func(p *packages.Package) {
		if strings.HasPrefix(p.PkgPath, strings.TrimSuffix(main[0].PkgPath, "cmd/lode")) {
			own = append(own, p.PkgPath)
		}
	})
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, own...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the source does not load: ", err)
	}
	return source{t, loaded}
}

// each visits the nodes of type N in the packages whose paths match.
func each[N ast.Node](s source, path string, visit func(*types.Info, N)) {
	matches := regexp.MustCompile(path).MatchString
	for _, p := range s.packages {
		for _, file := range p.Syntax {
			if matches(p.PkgPath) {
				within(file, func(node N) { visit(p.TypesInfo, node) })
			}
		}
	}
}

func within[N ast.Node](root ast.Node, visit func(N)) {
	for node := range ast.Preorder(root) {
		if n, ok := node.(N); ok {
			visit(n)
		}
	}
}

// textOf is empty for anything but a constant string.
func textOf(info *types.Info, e ast.Expr) string {
	if value := info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

func callee(call *ast.CallExpr) (name *ast.Ident) {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		return fun
	case *ast.SelectorExpr:
		return fun.Sel
	case *ast.IndexExpr:
		return callee(&ast.CallExpr{Fun: fun.X})
	}
	return ast.NewIdent("")
}

func (s source) texts(path, pattern string) (found []string) {
	matches := regexp.MustCompile(pattern).MatchString
	each(s, path, func(info *types.Info, literal *ast.BasicLit) {
		if text := textOf(info, literal); matches(text) {
			found = append(found, text)
		}
	})
	return sorted(found)
}

func (s source) constants(path string, visit func(*types.Const)) {
	each(s, path, func(info *types.Info, name *ast.Ident) {
		if c, ok := info.Defs[name].(*types.Const); ok {
			visit(c)
		}
	})
}

func (s source) exitCodes() (lines []string) {
	s.constants(`/cmd/lode$`, func(c *types.Const) {
		if meaning, ok := strings.CutPrefix(c.Name(), "exit"); ok {
			lines = append(lines, c.Val().String()+" "+meaning)
		}
	})
	return lines
}

func (s source) statuses() (lines []string) {
	s.constants(`/lode/`, func(c *types.Const) {
		if strings.HasSuffix(c.Type().String(), "/agent/event.Status") {
			status := event.Status(constant.StringVal(c.Val()))
			lines = append(lines, fmt.Sprint(status, " ", exitCode(task.Outcome(event.Done{Status: status}))))
		}
	})
	return sorted(lines)
}

// printers name the commands for which each method of an options struct prints JSON. outputs checks that none is missing.
var printers = map[string]string{
	"search.printResults": "search", "context.printPack": "context", "symbol.run": "symbol", "outline.run": "outline",
	"index.run": "index", "index.publishCommit": "index --publish", "remoteList.run": "remote list", "remoteRemove.run": "remote remove",
	"retrieval.measure": "eval retrieval", "tasks.printReport": "eval tasks", "tasks.listTasks": "eval tasks --list",
	"tasks.layTask": "eval tasks --lay", "tasks.judgeTask": "eval tasks --judge",
	"planList.run": "plan list", "savedPlan.reporting": "plan show|edit|cancel", "undo.diff": "diff", "undo.undo": "undo", "undo.redo": "redo",
	"stats.show": "stats", "web.serveWeb": "web",
	"list.run": "sessions list", "show.run": "sessions show", "tree.run": "sessions tree", "branch.run": "sessions branch",
	"subagents.run": "sessions subagents", "move.run": "sessions archive|restore|delete", "message.run": "sessions steer|follow-up|abort",
	"memory.list": "memory list", "memory.add": "memory add", "memory.forgotten": "memory forget|clear",
	"memory.conflicts": "memory conflicts", "memory.turn": "memory on|off",
	"doctor.run": "doctor", "models.run": "models", "login.run": "login", "logout.run": "logout",
	"config.run": "config", "trust.run": "trust", "rules.run": "rules",
	"skills.run": "skills", "mcpLogin.run": "mcp login", "mcpLogout.run": "mcp logout",
}

func (s source) outputs() (lines []string) {
	unseen := maps.Clone(printers)
	each(s, `/cmd/lode/internal/`, func(info *types.Info, function *ast.FuncDecl) {
		method := function.Name.Name
		if function.Recv != nil {
			method = strings.TrimSuffix(strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*"), "Options") + "." + method
		}
		within(function, func(call *ast.CallExpr) {
			if !slices.Contains([]string{"PrintJSON", "Print", "Show"}, callee(call).Name) || strings.HasPrefix(method, "Console.") ||
				!strings.HasSuffix(info.Uses[callee(call)].Pkg().Path(), "/cli") {
				return
			}
			command, known := printers[method]
			if delete(unseen, method); !known {
				s.Errorf("%s prints JSON: add it to printers", method)
			}
			literal, _ := call.Args[0].(*ast.CompositeLit)
			if _, isMap := info.TypeOf(call.Args[0]).(*types.Map); !isMap || literal == nil {
				lines = append(lines, s.shape(command+": ", info.TypeOf(call.Args[0]))...)
				return
			}
			for _, element := range literal.Elts {
				pair := element.(*ast.KeyValueExpr)
				lines = append(lines, s.shape(command+": "+textOf(info, pair.Key), info.TypeOf(pair.Value))...)
			}
		})
	})
	if len(unseen) > 0 {
		s.Errorf("these print no JSON: %v", unseen)
	}
	return sorted(lines)
}

// events are the types whose Type method gives their name. The values of flags have such a method too.
func (s source) events() (lines []string) {
	each(s, `/lode/`, func(info *types.Info, method *ast.FuncDecl) {
		if method.Name.Name != "Type" || method.Recv == nil || hasMethod(info.TypeOf(method.Recv.List[0].Type), "Set") {
			return
		}
		within(method, func(result *ast.ReturnStmt) {
			name, ev := textOf(info, result.Results[0]), s.encoded(info.TypeOf(method.Recv.List[0].Type))
			if name != "" && strings.Contains(ev.Underlying().String(), "json:") { // one without tags stays in the process
				lines = append(lines, s.shape(name+": ", ev)...)
			}
		})
	})
	return sorted(lines)
}

// encoded is the struct that the MarshalJSON of t writes in its place, or else t.
func (s source) encoded(t types.Type) types.Type {
	written := t
	if hasMethod(t, "MarshalJSON") {
		each(s, `/lode/`, func(info *types.Info, method *ast.FuncDecl) {
			if method.Name.Name == "MarshalJSON" && info.TypeOf(method.Recv.List[0].Type) == t {
				within(method, func(literal *ast.StructType) { written = info.TypeOf(literal) })
			}
		})
	}
	return written
}

// tools has a line for each form of a tool, whose arguments are the type that it is defined with.
func (s source) tools() (lines []string) {
	each(s, `/lode/(agent|tools)`, func(info *types.Info, call *ast.CallExpr) {
		instance, isGeneric := info.Instances[callee(call)]
		defines := slices.Contains([]string{"Define", "looking", "acting"}, callee(call).Name)
		if isGeneric && defines && textOf(info, call.Args[0]) != "" {
			lines = append(lines, textOf(info, call.Args[0])+": "+strings.Join(sorted(s.shape("", instance.TypeArgs.At(0))), ", "))
		}
	})
	return sorted(lines)
}

func hasMethod(t types.Type, name string) bool {
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, isMethod := method.(*types.Func)
	return isMethod
}

// snakeCase lets a metric keep its usual name, such as recall@5.
var snakeCase = regexp.MustCompile(`^[a-z][a-z0-9]*([_@][a-z0-9]+)*$`)

// shape has a line for each leaf of t in JSON.
func (s source) shape(path string, t types.Type, above ...types.Type) (lines []string) {
	switch {
	case slices.Contains(above, t):
		return []string{path + " (as above)"}
	case hasMethod(t, "MarshalText"), t.String() == "[]byte":
		return []string{path + " string"}
	case strings.HasSuffix(t.String(), "json.RawMessage"):
		return []string{path + " any"}
	}
	above = append(above, t)
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return s.shape(path, t.Elem(), above...)
	case *types.Slice:
		return s.shape(path+"[]", t.Elem(), above...)
	case *types.Array:
		return s.shape(path+"[]", t.Elem(), above...)
	case *types.Map:
		return s.shape(path+".*", t.Elem(), above...)
	case *types.Basic:
		if t.Info()&types.IsNumeric != 0 {
			return []string{path + " number"}
		}
		return []string{path + " " + types.Default(t).String()}
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			switch name, options, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ","); {
			case name == "" && field.Embedded():
				lines = append(lines, s.shape(path, field.Type(), above...)...)
			case name == "-" || !field.Exported():
			case !snakeCase.MatchString(name):
				s.Errorf("%s: the field %s needs a JSON name in snake case", path, field.Name())
			default:
				if strings.Contains(options, "omit") {
					name += "?"
				}
				if path != "" && !strings.HasSuffix(path, " ") {
					name = "." + name
				}
				lines = append(lines, s.shape(path+name, field.Type(), above...)...)
			}
		}
		return lines
	}
	return []string{path + " any"}
}
