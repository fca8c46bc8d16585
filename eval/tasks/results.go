package tasks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/textfile"
)

// Effort is what attempts took.
type Effort struct {
	Usage    llm.Usage `json:"usage"`
	Requests int       `json:"requests"`
	Seconds  float64   `json:"seconds"`
}

// Result is one judged attempt.
type Result struct {
	Task      string `json:"task"`
	Category  string `json:"category"`
	Retrieval string `json:"retrieval"`
	Passed    bool   `json:"passed"`
	Status    string `json:"status,omitempty"`  // how the agent ended
	Failure   string `json:"failure,omitempty"` // what the checks found
	Effort
}

const resultsVersion = 1

// record is a line of a results file.
type record struct {
	Version int    `json:"version"`
	Digest  string `json:"digest"`
	Setup   string `json:"setup"`
	Result
}

type key struct{ task, digest, setup, retrieval string }

// Results is an append-only file of results. Of two for one attempt, the later counts.
type Results struct {
	file  *os.File
	saved map[key]Result
	torn  bool // the file ends within a line
}

// OpenResults reads the file, or creates it. The caller must close it.
func OpenResults(name string) (*Results, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, badInputf("cannot keep results: %w", err)
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, badInputf("cannot keep results in %s: it is not a file", name)
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, badInputf("cannot keep results: %w", err)
	}
	r := &Results{file: file, saved: map[key]Result{}}
	if err := r.read(); err != nil {
		file.Close()
		return nil, badInputf("%s: %w", name, err)
	}
	return r, nil
}

func (r *Results) read() error {
	raw, err := io.ReadAll(r.file)
	if err != nil {
		return err
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		text = raw
	}
	r.torn = len(text) > 0 && !bytes.HasSuffix(text, []byte("\n"))
	opening := []byte(fmt.Sprintf(`{"version":%d,"digest":"`, resultsVersion))
	for i, line := range bytes.Split(text, []byte("\n")) {
		var saved record
		switch err := json.Unmarshal(line, &saved); {
		case err != nil && (bytes.HasPrefix(line, opening) || bytes.HasPrefix(opening, line)):
			// It is empty, or was cut off by a crash and is run again.
		case err != nil || saved.Version == 0 || saved.Digest == "":
			return fmt.Errorf("line %d is no result of lode's: name another file with --results", i+1)
		case saved.Version != resultsVersion:
			return fmt.Errorf("line %d has format version %d, and this lode reads %d: name another file with --results", i+1, saved.Version, resultsVersion)
		default:
			r.saved[key{saved.Task, saved.Digest, saved.Setup, saved.Retrieval}] = saved.Result
		}
	}
	return nil
}

func (r *Results) add(k key, result Result) error {
	line, err := json.Marshal(record{resultsVersion, k.digest, k.setup, result})
	if err != nil {
		return err
	}
	if r.torn {
		line, r.torn = append([]byte("\n"), line...), false
	}
	_, err = r.file.Write(append(line, '\n'))
	return cmp.Or(err, r.file.Sync())
}

// Close closes the file.
func (r *Results) Close() error { return r.file.Close() }
