package permission

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The lines are judged, and never run.
func FuzzJudge(f *testing.F) {
	for _, line := range []string{"cat a.txt | head -n 3", "cd src && grep -rn 'a b' *.go 2>/dev/null", "git log --oneline HEAD@{1}", "sed -n 1,2p a.txt; find . -name \\*.go", `sudo sh -c "rm -rf ${HOME}/"`, "(ls ./*/) # c", "f(){ f|f& }"} {
		f.Add(line)
	}
	root, err := filepath.EvalSymlinks(f.TempDir())
	if err == nil {
		err = os.Mkdir(filepath.Join(root, "src"), 0o700)
	}
	for _, name := range []string{"a.txt", "src/a.go", "src/.env"} {
		if err == nil {
			err = os.WriteFile(filepath.Join(root, name), []byte("A=1\n"), 0o600)
		}
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, line string) {
		harm := Destructive(root, line)
		rules := append(Suggest(root, line, nil), "make *")
		if used := Allowed(root, line+"\n\nchmod 0 b", rules); used != nil && !slices.Contains(rules, "chmod 0 b") {
			t.Errorf("%q let a later command through", used)
		}
		if _, sure := Denied(line+"\n\n\ngit push", []string{"git push"}); sure == No {
			t.Error("it hides a later command from a deny rule")
		}
		if !ReadOnly(root, line) {
			return
		}
		if harm != "" {
			t.Errorf("it only reads, and yet: %s", harm)
		}
		for _, more := range []string{"touch b", "cat src/.env", "echo > a.txt"} {
			if ReadOnly(root, line+"\n\n"+more) {
				t.Errorf("it hides a later %q", more)
			}
		}
		if Destructive(root, line+"\n\nrm -rf /") == "" {
			t.Error("it hides a later harm")
		}
	})
}
