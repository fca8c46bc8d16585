package suite

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/index/files"
)

// maxTargets is the most packages or files that are worth a run of their own.
const maxTargets = 20

// narrowers are the runners that can be told which tests to run.
var narrowers = []struct {
	// opening is the command to which targets are added, or "" if this is not its runner.
	opening func(p project, command string) string
	// target names the package or file that holds the tests in file, if it has any.
	target  func(p project, file string) string
	touches func(changed, test string) bool
}{
	{goOpening, goTarget, func(changed, test string) bool {
		dir, _, _ := strings.Cut("/"+path.Dir(changed)+"/", "/testdata/")
		return path.Clean("./"+dir) == path.Dir(test)
	}},
	{pytestOpening, testFile(`(^|/)(test_[^/]*|[^/]*_test)\.py$`), sameSubject},
	{npmOpening, testFile(`([._-](test|spec)|(^|/)(test|__tests__)/[^/]*)\.[cm]?[jt]sx?$`), sameSubject},
	{cargoOpening, cargoTarget, func(changed, test string) bool {
		return changed == test || strings.HasPrefix(changed, "src/") && (strings.HasPrefix(test, "src/") || sameSubject(changed, test))
	}},
}

var (
	plainGo     = anyOf(`^go test( -[\w=.,]+)* \./\.\.\.$`)
	plainPytest = anyOf(`^((\w+ run )?[\w./-]*python[\d.]* -m |[\w./-]*/)?pytest( -[qvxs]+| --[\w-]+=\w+)*$`)
	plainScript = anyOf(`^(jest|vitest( run)?|node --test)$`)
	plainWord   = anyOf(`^[\w./][\w./-]*$`)
)

// Narrow returns a command line for only those of the suite's tests under root that lie
// closest to the changed files, or "" if there are none, they are all, or it cannot tell.
func (s Suite) Narrow(ctx context.Context, root string, changed []string) string {
	p := projectAt(filepath.Join(root, s.Dir))
	var own []string
	for _, file := range changed {
		if name, within := strings.CutPrefix("/"+file, path.Join("/", s.Dir)); within && (s.Dir == "" || strings.HasPrefix(name, "/")) {
			own = append(own, strings.TrimPrefix(name, "/"))
		}
	}
	for _, n := range narrowers {
		opening := n.opening(p, s.Command)
		if opening == "" {
			continue
		}
		files, _ := files.Unignored(ctx, p.tree.Root) // without a list the whole suite runs
		all, near := map[string]bool{}, []string{}
		for _, file := range files {
			target := n.target(p, file)
			if target == "" {
				continue
			}
			all[target] = true
			if slices.ContainsFunc(own, func(c string) bool { return n.touches(c, file) }) && p.exists(file) {
				near = append(near, target)
			}
		}
		slices.Sort(near)
		near = slices.Compact(near)
		if len(near) > 0 && len(near) < len(all) && len(near) <= maxTargets {
			return s.within(opening + " " + strings.Join(near, " "))
		}
	}
	return ""
}

func goOpening(_ project, command string) string {
	if plainGo().MatchString(command) {
		return strings.TrimSuffix(command, " ./...")
	}
	return ""
}

// goTarget leaves out what ./... does.
func goTarget(p project, file string) string {
	if !strings.HasSuffix(file, "_test.go") {
		return ""
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if name := path.Base(dir); name == "testdata" || name == "vendor" || name[0] == '_' || name[0] == '.' || p.exists(dir+"/go.mod") {
			return ""
		}
	}
	return quote(strings.TrimSuffix("./"+path.Dir(file), "/."))
}

func pytestOpening(_ project, command string) string { return plainPytest().FindString(command) }

func npmOpening(p project, command string) string {
	if !plainScript().MatchString(p.manifest("package.json").testScript()) {
		return ""
	}
	return map[string]string{"npm test": "npm test --", "pnpm test": command, "yarn test": command, "bun run test": command}[command]
}

func cargoOpening(p project, command string) string {
	if command == cargoTest && !strings.Contains(p.read("Cargo.toml"), "[workspace") {
		return command
	}
	return ""
}

func cargoTarget(_ project, file string) string {
	if name, isRust := strings.CutSuffix(path.Base(file), ".rs"); isRust && path.Dir(file) == "tests" {
		return "--test " + quote(name)
	}
	return map[string]string{"src/lib.rs": "--lib", "src/main.rs": "--bins"}[file]
}

func testFile(pattern string) func(project, string) string {
	matcher := anyOf(pattern)
	return func(_ project, file string) string {
		if !matcher().MatchString(file) {
			return ""
		}
		return quotePath(file)
	}
}

// sameSubject pairs price.py with test_price.py, and price.ts with price.spec.ts.
func sameSubject(changed, test string) bool {
	subject := func(file string) string {
		stem, _, _ := strings.Cut(path.Base(file), ".")
		if stem == "__init__" || stem == "index" || stem == "mod" {
			stem = path.Base(path.Dir(file))
		}
		return strings.TrimSuffix(strings.TrimPrefix(stem, "test_"), "_test")
	}
	return subject(changed) == subject(test)
}

func quote(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// quotePath also keeps a name from being taken for an option.
func quotePath(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return quote(name)
}
