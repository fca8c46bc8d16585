// Package eval measures retrieval against queries whose answers are known.
//
// Its names may change in any release.
package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/retrieve"
)

// Case is a query and its answers. Without Repo it is about the current folder.
type Case struct {
	ID        string   `json:"id"`
	Repo      string   `json:"repo"`
	Commit    string   `json:"commit"`
	Root      string   `json:"root"` // the folder to index; targets' paths include it
	Query     string   `json:"query"`
	Relevant  []Target `json:"relevant"`
	Secondary []Target `json:"secondary"`
}

// Target is a file or, if StartLine is set, some of its lines.
type Target struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`

	changed [][2]int // for a file from git's history, the lines that lines@4k wants read
}

// UnmarshalJSON also takes a bare path.
func (t *Target) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &t.Path)
	}
	type plain Target
	return json.Unmarshal(data, (*plain)(t))
}

// maxSetBytes is the largest set that ReadSet takes.
const maxSetBytes = 256 << 20

// ErrBadSet is wrapped by errors about a set, or the repositories that it names.
var ErrBadSet = errors.New("bad set")

// ReadSet reads one Case a line. name is for errors and missing ids.
func ReadSet(name string, r io.Reader) ([]Case, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxSetBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadSet, err)
	}
	if len(raw) > maxSetBytes {
		return nil, fmt.Errorf("%w: %s is larger than the limit of 256 MiB", ErrBadSet, name)
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		return nil, fmt.Errorf("%w: %s is not text", ErrBadSet, name)
	}
	var cases []Case
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c := Case{ID: fmt.Sprintf("line %d", i+1)}
		if err := c.parse(line); err != nil {
			return nil, fmt.Errorf("%w: %s, line %d: %w", ErrBadSet, name, i+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%w: %s holds no queries", ErrBadSet, name)
	}
	return cases, nil
}

func (c *Case) parse(line []byte) error {
	if err := json.Unmarshal(line, c); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
		} else if ok {
			return errors.New("each line must be one JSON object")
		}
		return fmt.Errorf("not a JSON object on one line: %w", err)
	}
	c.Root = strings.Trim(cleanPath(c.Root), "/")
	switch {
	case strings.TrimSpace(c.Query) == "":
		return errors.New(`"query" is missing or empty`)
	case len(c.Query) > retrieve.MaxQueryBytes:
		return errors.New(`"query" is longer than the limit of 1 MiB`)
	case len(c.Relevant) == 0:
		return errors.New(`"relevant" is missing or empty`)
	case c.Repo != "" && c.Commit == "":
		return errors.New(`"repo" needs a "commit"`)
	case strings.HasPrefix(c.Root+"/", "../") || strings.Contains("/"+c.Repo+"/", "/../"):
		return errors.New(`"root" and "repo" cannot lead upwards`)
	}
	for _, targets := range [][]Target{c.Relevant, c.Secondary} {
		for i := range targets {
			t := &targets[i]
			t.Path = cleanPath(t.Path)
			if t.EndLine == 0 {
				t.EndLine = t.StartLine
			}
			if t.Path == "" {
				return errors.New(`a target has no "path"`)
			}
			if t.StartLine < 0 || t.EndLine < t.StartLine {
				return fmt.Errorf("%s has the impossible lines %d to %d", t.Path, t.StartLine, t.EndLine)
			}
		}
	}
	return nil
}

func cleanPath(p string) string {
	p = path.Clean(strings.ReplaceAll(p, `\`, "/"))
	if p == "." {
		return ""
	}
	return p
}
