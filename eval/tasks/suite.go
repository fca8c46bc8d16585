// Package tasks measures an agent on tasks with hidden tests. Each attempt
// gets a throwaway tree, and is judged on copies of what it leaves there.
//
// The package knows no model and no sandbox: an [Agent] and a [Shell] bring those.
//
// Its names may change in any release.
package tasks

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/text/textfile"
)

// ErrBadInput is wrapped by errors about a suite, folder or results file that the user gave.
var ErrBadInput = errors.New("bad input")

func badInputf(format string, args ...any) error {
	return errkind.Mark(ErrBadInput, fmt.Errorf(format, args...))
}

//go:embed builtin
var builtin embed.FS

// Suite is a list of tasks.
type Suite struct {
	Name  string
	Tasks []Task
	needs []string // programs that the checks run
}

// Task is one piece of work, and how to judge it.
type Task struct {
	ID string
	definition
	files fs.FS // what steps copy from
}

// definition is a task's file.
type definition struct {
	Category  string  `toml:"category"`
	Prompt    string  `toml:"prompt"`
	Start     []step  `toml:"start"`
	Reference []step  `toml:"reference"`
	Checks    []check `toml:"check"`
}

const sharedFile = "suite.toml"

// Open reads "builtin", a folder of tasks, or a file in HumanEval's format.
func Open(name string) (*Suite, error) {
	if name == "builtin" {
		files, err := fs.Sub(builtin, name)
		if err != nil {
			return nil, err
		}
		return readFolder(name, files)
	}
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, badInputf("cannot read the suite: %w (give builtin, a folder of tasks or a HumanEval file)", err)
	case info.IsDir():
		return readFolder(name, os.DirFS(name))
	case strings.HasSuffix(name, ".toml"):
		return nil, badInputf("%s is one file of a suite: name its folder, and pick a task with --task", name)
	}
	return readHumanEval(name)
}

func readFolder(name string, files fs.FS) (*Suite, error) {
	var shared struct {
		Needs []string `toml:"needs"`
		Start []step   `toml:"start"`
	}
	err := decode(files, sharedFile, &shared)
	if err = cmp.Or(err, validateSteps(shared.Start, files)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, badInputf("%s/%s: %w", name, sharedFile, err)
	}
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, badInputf("cannot read the suite %s: %w", name, err)
	}
	suite := &Suite{Name: name, needs: shared.Needs}
	for _, entry := range entries {
		id, isTask := strings.CutSuffix(entry.Name(), ".toml")
		if !isTask || entry.Name() == sharedFile || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		task := Task{ID: id, files: files}
		if err := cmp.Or(decode(files, entry.Name(), &task.definition), task.validate()); err != nil {
			return nil, badInputf("%s/%s: %w", name, entry.Name(), err)
		}
		task.Prompt = strings.TrimSpace(task.Prompt)
		task.Start = slices.Concat(shared.Start, task.Start)
		suite.Tasks = append(suite.Tasks, task)
	}
	if len(suite.Tasks) == 0 {
		return nil, badInputf("%s holds no task: each is a file named ID.toml", name)
	}
	return suite, nil
}

func decode(files fs.FS, name string, into any) error {
	raw, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		return errors.New("it is not text")
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %s", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

func (t Task) validate() error {
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return errors.New("it has no prompt")
	case strings.TrimSpace(t.Category) == "":
		return errors.New("it has no category")
	case len(t.Checks) == 0:
		return errors.New("it has no [[check]]")
	case slices.ContainsFunc(t.Checks, func(c check) bool { return strings.TrimSpace(c.Run) == "" }):
		return errors.New("a [[check]] has no command to run")
	case slices.ContainsFunc(t.Checks, func(c check) bool { return c.Seconds < 0 || c.Seconds > maxCheckSeconds }):
		return fmt.Errorf("a [[check]]'s seconds must be between 1 and %d", maxCheckSeconds)
	}
	return validateSteps(t.steps(), t.files)
}

func (t Task) steps() []step {
	steps := slices.Concat(t.Start, t.Reference)
	for _, c := range t.Checks {
		steps = append(steps, c.Steps...)
	}
	return steps
}

// Pick keeps the tasks with these IDs, or all if there are none.
func (s *Suite) Pick(ids []string) error {
	var known []string
	for _, task := range s.Tasks {
		known = append(known, task.ID)
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return badInputf("%s has no task %q: --list shows them", s.Name, id)
		}
	}
	s.Tasks = slices.DeleteFunc(s.Tasks, func(t Task) bool { return len(ids) > 0 && !slices.Contains(ids, t.ID) })
	return nil
}

// digest changes when the task or a file that it copies does, which retires its saved results.
func (t Task) digest() (string, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(t.definition); err != nil {
		return "", err
	}
	for _, s := range t.steps() {
		if s.Copy == "" {
			continue
		}
		err := walk(t.files, s.Copy, func(name string, mode fs.FileMode, content []byte) error {
			_, err := fmt.Fprintf(hash, "%q %t %x\n", name, mode&0o100 != 0, sha256.Sum256(content))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12]), nil
}
