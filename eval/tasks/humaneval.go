package tasks

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

const maxHumanEvalBytes = 256 << 20

// problem is a line of HumanEval.
type problem struct {
	ID         string `json:"task_id"`
	Stub       string `json:"prompt"`
	EntryPoint string `json:"entry_point"`
	Solution   string `json:"canonical_solution"`
	Test       string `json:"test"`
}

func readHumanEval(name string) (*Suite, error) {
	text, err := readMaybeZipped(name)
	if err != nil {
		return nil, badInputf("cannot read %s: %w", name, err)
	}
	suite, seen := &Suite{Name: name, needs: []string{"python3"}}, map[string]bool{}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var p problem
		switch err := json.Unmarshal(line, &p); {
		case err != nil:
			return nil, badInputf("%s:%d: not a HumanEval problem: %w", name, i+1, err)
		case p.ID == "" || p.Stub == "" || p.EntryPoint == "" || p.Test == "":
			return nil, badInputf("%s:%d: a problem needs task_id, prompt, entry_point and test", name, i+1)
		case seen[p.ID]:
			return nil, badInputf("%s:%d: a second problem is named %s", name, i+1, p.ID)
		}
		seen[p.ID], suite.Tasks = true, append(suite.Tasks, p.task())
	}
	if len(suite.Tasks) == 0 {
		return nil, badInputf("%s holds no problem", name)
	}
	return suite, nil
}

func readMaybeZipped(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var in io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if in, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	raw, err := io.ReadAll(io.LimitReader(in, maxHumanEvalBytes+1))
	if err != nil {
		return nil, err
	} else if len(raw) > maxHumanEvalBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxHumanEvalBytes>>20)
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		return nil, errors.New("it is not text")
	}
	return text, nil
}

func (p problem) task() Task {
	// The tests may use any name that the stub defines. The last line shows
	// that they ran, where the solution might have exited with 0 before them.
	const passed = "all checks passed"
	test := fmt.Sprintf("import solution as _solution\nglobals().update({k: v for k, v in vars(_solution).items() if not k.startswith('__')})\n%s\ncheck(_solution.%s)\nprint(%q)\n", p.Test, p.EntryPoint, passed)
	return Task{ID: p.ID, definition: definition{
		Category:  "humaneval",
		Prompt:    fmt.Sprintf("Write the body of `%s` in solution.py, so that it does what its docstring says. Keep its name and parameters.", strings.TrimSpace(p.EntryPoint)),
		Start:     []step{{Path: "solution.py", Text: &p.Stub}},
		Reference: []step{{Path: "solution.py", Text: new(p.Stub + p.Solution)}},
		Checks:    []check{{Steps: []step{{Path: "hidden_check.py", Text: &test}}, Run: "python3 -B hidden_check.py", Expect: passed, Seconds: 60}},
	}}
}
