package tasks

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/eval"
)

// One input stands for a set of queries, a task's file and a file of HumanEval problems.
func FuzzSetsAndSuites(f *testing.F) {
	for _, text := range []string{
		`{"query":"q","root":"src/","repo":"a/b","commit":"c","relevant":["./a.go",{"path":"b\\c.go","start_line":2}]}`,
		`{"task_id":"H/0","prompt":"def f():\n","entry_point":"f","test":"def check(f): pass"}`,
		"category = 'fix'\nprompt = 'Mend it.'\n[[start]]\npath = 'a.txt'\ntext = 'a'\n[[check]]\nrun = 'true'\nseconds = 5\n",
	} {
		f.Add([]byte(text))
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		checkSet(t, data)
		for _, name := range []string{"task.toml", "problems.jsonl"} {
			if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range []string{folder, filepath.Join(folder, "problems.jsonl")} {
			suite, err := Open(name)
			if err != nil {
				if !errors.Is(err, ErrBadInput) || !strings.Contains(err.Error(), name) {
					t.Errorf("the error does not blame the file: %v", err)
				}
				continue
			}
			for _, task := range suite.Tasks {
				if task.ID == "" || task.Prompt == "" || len(task.Checks) == 0 {
					t.Errorf("%+v cannot be judged", task)
				}
				for _, s := range task.steps() {
					if s.Path != "" && !filepath.IsLocal(s.Path) {
						t.Errorf("%+v leaves the task's folder", s)
					}
				}
			}
		}
	})
}

func checkSet(t *testing.T, data []byte) {
	cases, err := eval.ReadSet("set", bytes.NewReader(data))
	if err != nil && !errors.Is(err, eval.ErrBadSet) {
		t.Errorf("the error does not blame the set: %v", err)
	}
	for _, c := range cases {
		if c.Root != "" && !filepath.IsLocal(c.Root) {
			t.Errorf("the root %q leaves the repository", c.Root)
		}
		line, _ := json.Marshal(c)
		again, err := eval.ReadSet("set", bytes.NewReader(line))
		if err != nil {
			t.Fatalf("%s is not read back: %v", line, err)
		}
		if second, _ := json.Marshal(again[0]); !bytes.Equal(line, second) {
			t.Errorf("%s is read back as %s", line, second)
		}
	}
}
