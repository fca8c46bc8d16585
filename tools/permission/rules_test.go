package permission

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func ruledProject(t *testing.T) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, root, map[string]string{"a.go": "package a\n", "pkg/b.go": "package b\n", ".env": "PASSWORD=hunter2walrus\n"})
	if err := os.Symlink(".env", filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestAllowed(t *testing.T) {
	root := ruledProject(t)
	rules := []string{"go test *", "make", "npm run test:*", "CGO_ENABLED=0 go build *", "cat *", "grep *", "cd *", "./run.sh *", "rm -r out/*"}
	for line, want := range map[string]string{
		"go test": "go test *", `"go" 'test' -run "A|B" ./...`: "go test *", "go test *.go": "go test *",
		"go test ./... 2>&1 | tail -20": "go test *", "cd pkg && go test .": "go test *", "timeout 60s go test": "go test *",
		"make && (go test >/dev/null; make)": "make,go test *", "npm run test:unit": "npm run test:*", "./run.sh a": "./run.sh *",
		"CGO_ENABLED=0 go build -o /tmp/a .": "CGO_ENABLED=0 go build *", "rm -r out/a": "rm -r out/*",
	} {
		if got := strings.Join(Allowed(root, line, rules), ","); got != want {
			t.Errorf("%s: allowed by %q, want %q", line, got, want)
		}
	}
	for line := range strings.Lines(`go testify
		make install
		echo a | make
		(make) < a.go
		go build
		./go test
		go test; touch x
		go test | sh
		go test &
		go test $(touch x)
		go test "$X"
		go test <(touch x)
		go test > a.go
		go test {a,b}
		go tes?
		GOFLAGS=-exec=x go test
		CGO_ENABLED=0 LD_PRELOAD=x go build
		"CGO_ENABLED=0" go build
		PATH=.; go test
		export PATH=.; go test
		go() { touch x; }; go test
		env go test
		ls | xargs go test
		sh -c 'go test'
		timeout 5 touch x
		go test; find *
		go test 'a
		cd / && go test
		cd pkg && ./run.sh
		rm -r out/../pkg
		cat .env
		cat link
		cat .e*v
		cat pkg/../.env
		go test --env-file=.env
		go test -f.env
		go test < .env
		grep -R PASSWORD`) {
		if used := Allowed(root, line, rules); used != nil {
			t.Errorf("%s is allowed by %q", strings.TrimSpace(line), used)
		}
	}
}

func TestSuggest(t *testing.T) {
	root := ruledProject(t)
	for line, want := range map[string]string{
		"go test -run 'A|B' ./... 2>&1 | tail": "go test *", "npm run build -- --watch": "npm run build *",
		"go vet . && go build . && make check": "go build *,make check *", "python3 -m pytest -q": "python3 -m pytest *",
		"CI=1 npm test": "CI=1 npm test *", "timeout 9 cargo test": "cargo test *", "make -f x": "make -f x",
		"rm -r out": "rm -r out", "bash build.sh": "bash build.sh", "python a.py": "python a.py", "go run .": "go run .",
		"rm *.go": "", "python -c 'print(1)'": "", "go test > log": "", "go test $X": "", "go test .env": "", "a; b; c; d": "",
		"echo ls | sh": "", "ls | xargs rm": "", "API_TOKEN=q8Zr2LmX9vTb4KpW go test": "",
	} {
		if got := strings.Join(Suggest(root, line, []string{"go vet *"}), ","); got != want {
			t.Errorf("%s: suggested %q, want %q", line, got, want)
		}
	}
}

func TestDenied(t *testing.T) {
	rules := []string{"git push *", "rm -rf", "curl *", "cat notes.txt"}
	for want, lines := range map[Certainty]string{
		Yes: `git push
			/usr/bin/git -C pkg --no-pager "pu"sh origin
			git -C "$D" push
			ls && echo "$(git push)"
			A=1 env B=2 timeout 5 nice git push
			bash -lc 'eval "git push"'
			f() { git push; }
			find . -exec curl {} +
			ls | xargs curl
			rm a -f -r
			cat ./notes.txt
			~/bin/curl`,
		Maybe: `$G push
			git $X
			git pus?
			git {push,a}
			rm "$FLAGS" a
			env $X
			echo push | xargs git
			echo push | xargs -I X git X
			find push -exec git '{}' +
			echo 'git push' | sh
			sh -c "$X"
			eval "$X"
			source <(echo a)
			env -S 'git push'
			strace -f git push
			cat a notes.txt
			echo 'a`,
		No: `git commit -m "$(cat message)"
			git commit -m 'do not git push'
			git status
			rm -r a
			grep -rn curl .
			command -v curl
			[ -f a ] && timeout 60 go test $PKG
			ls | xargs grep curl
			bash build.sh
			source .venv/bin/activate`,
	} {
		for line := range strings.Lines(lines) {
			if rule, got := Denied(line, rules); got != want {
				t.Errorf("%s: got %d by %q, want %d", strings.TrimSpace(line), got, rule, want)
			}
		}
	}
}

// Bash runs each line in a temporary folder, with programs that only write down how they were called.
func TestRulesHoldForWhatBashRuns(t *testing.T) {
	bash, err := exec.LookPath("bash")
	testenv.Need(t, "bash", err)
	root, bin := ruledProject(t), t.TempDir()
	log := filepath.Join(bin, "log")
	for _, name := range []string{"tool", "other"} {
		script := "#!/bin/sh\necho \"${V:+V=$V }" + name + " $*\" >> '" + log + "'\n"
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Write(t, root, map[string]string{"bad": "", "good": ""}) // for globs to find
	random := rand.New(rand.NewPCG(1, 2))
	isBad := func(call string) bool { return strings.HasPrefix(strings.TrimPrefix(call, "V=1 "), "tool bad ") }
	allowed, denied, passed := 0, 0, 0
	for range 1500 {
		line := randomLine(random, random.IntN(3))
		isAllowed := Allowed(root, line, []string{"tool good *"}) != nil
		_, sure := Denied(line, []string{"tool bad *"})
		if sure != No {
			denied++
		}
		if !isAllowed && sure != No {
			continue // it would not run unasked, whatever it does
		}
		cmd := exec.CommandContext(t.Context(), bash, "-c", line)
		cmd.Dir, cmd.Env = root, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "B=bad", "T=tool"}
		_, _ = cmd.CombinedOutput() // it may fail; this also waits for its children
		ran, _ := os.ReadFile(log)
		_ = os.Remove(log)
		wrote := os.Remove(filepath.Join(root, "out")) == nil
		calls := slices.Collect(strings.Lines(strings.ReplaceAll(string(ran), "\n", " \n")))
		if isAllowed && (wrote || !all(calls, func(call string) bool { return strings.HasPrefix(call, "tool good ") })) {
			t.Errorf("%q is allowed, and ran %q (wrote a file: %t)", line, ran, wrote)
		}
		if sure == No && slices.ContainsFunc(calls, isBad) {
			t.Errorf("%q is not denied, and ran %q", line, ran)
		}
		if isAllowed && len(calls) > 0 {
			allowed++
		} else if len(calls) > 0 {
			passed++
		}
	}
	if min(allowed, denied, passed) < 50 {
		t.Errorf("too few of a kind to tell: %d allowed, %d denied, %d neither", allowed, denied, passed)
	}
}

func randomLine(random *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	spell := func(w string) string {
		if random.IntN(3) > 0 {
			return w
		}
		return pick(`"`+w+`"`, `'`+w+`'`, `\`+w, w[:1]+`""`+w[1:], w[:2]+"\\\n"+w[2:], `"`+w[:2]+"\\\n"+w[2:]+`"`, "$'"+w+"'", w[:2]+"*",
			"{"+w+",}", "$(echo "+w+")", "${U:-"+w+"}", "$U "+w, "["+w[:1]+"]"+w[1:])
	}
	if depth == 0 {
		return pick("", "", "", "", "", "", "", "V=1 ", "env ", "env -u U ", "timeout 9 ", "timeout -s KILL 9 ", "command ", "nice -n 1 ", "time ", "! ") +
			spell(pick("tool", "tool", "tool", "tool", "other", "echo", "${T}")) + " " + spell(pick("good", "good", "good", "bad", "${B}")) +
			pick("", "", "", "", " -v a", " 'a; tool bad'", " *.go", " 2>&1", " >/dev/null", " >out", " >&out", " # ; tool bad", " a#; tool bad", ` \; tool bad`)
	}
	a, b := randomLine(random, depth-1), randomLine(random, random.IntN(depth))
	quoted := "'" + strings.ReplaceAll(a, "'", `'\''`) + "'"
	return pick(a+"; "+b, a+" && "+b, a+" || "+b, a+" | "+b, a+"\n"+b, a+" & "+b, "( "+a+"\n)", "{ "+a+"\n}", a+" | tail -1",
		b+" $( "+a+"\n)", b+" \"`"+a+"`\"", b+" <( "+a+"\n)", b+" <<E\n$( "+a+"\n)\nE", "f() { "+a+"\n}; f", "if "+a+"\nthen "+b+"\nfi",
		"bash -c "+quoted, "eval "+quoted, "trap "+quoted+" EXIT", "echo "+quoted+" | sh", "bash <<<"+quoted,
		"echo bad | xargs tool", "echo bad | xargs -I @ tool @", `find bad -exec tool {} \;`, `find bad -exec tool '{}' \;`)
}
