package memory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/term"
)

// version is the format of the log that this package writes.
const version = 1

// record is one line of the log, and so takes effect whole or not at all.
type record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Op      string    `json:"op"`
	Project string    `json:"project,omitempty"`
	Facts   []Fact    `json:"facts,omitempty"`
	Read    []string  `json:"read,omitempty"`
	IDs     []string  `json:"ids,omitempty"`

	Hashes map[string]string `json:"hashes,omitempty"`
}

// The operations, with the fields that each fills.
const (
	opAdd    = "add"    // Facts; Project and Read, the digests of the words that they were learned from
	opForget = "forget" // IDs; Hashes, by id, which is all that stays of their texts
	opOn     = "on"     // Project, unless it is for all
	opOff    = "off"    // as opOn
)

func (s *Store) logPath() string { return filepath.Join(s.dir, "log.jsonl") }

// load reads the log, and creates nothing.
func (s *Store) load() (*view, error) {
	file, err := os.Open(s.logPath())
	if errors.Is(err, fs.ErrNotExist) {
		return &view{}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	lock := flock.New(file.Name())
	if err := lock.RLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	defer lock.Close()
	records, _, err := readRecords(file)
	if err != nil {
		return nil, err
	}
	return newView(records, s.project()), nil
}

// update appends the record that change makes of the present state, if any, and writes the snapshot.
func (s *Store) update(change func(*view) (*record, error)) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("%w (LODE_HOME says where memory is kept)", err)
	}
	file, err := os.OpenFile(s.logPath(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	lock := flock.New(file.Name())
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	defer lock.Close()
	records, whole, err := readRecords(file)
	if err != nil {
		return err
	}
	r, err := change(newView(records, s.project()))
	if err != nil {
		return err
	}
	if r != nil {
		r.Version, r.Time = version, time.Now().UTC()
		if err := appendRecord(file, whole, r); err != nil {
			return err
		}
		records = append(records, *r)
	}
	return s.writeSnapshot(records)
}

// appendRecord writes r after the whole records, over a torn one.
func appendRecord(file *os.File, whole []byte, r *record) error {
	var line bytes.Buffer
	if len(whole) > 0 && whole[len(whole)-1] != '\n' {
		line.WriteByte('\n')
	}
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(whole))); err != nil {
		return err
	}
	if _, err := file.Write(line.Bytes()); err != nil {
		return err
	}
	return file.Sync()
}

// readRecords leaves out a last line that a crash tore, but skips no other:
// that might bring back a forgotten fact.
func readRecords(file *os.File) (records []record, whole []byte, err error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, nil, err
	}
	number := 0
	for raw := range bytes.Lines(data) {
		number++
		line := bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
		var r record
		switch err := json.Unmarshal(line, &r); {
		case len(line) == 0:
		case err != nil && raw[len(raw)-1] != '\n':
			return records, data[:len(data)-len(raw)], nil
		case r.Version > version:
			return nil, nil, fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", file.Name(), r.Version, version)
		case err != nil || !r.valid():
			return nil, nil, fmt.Errorf("%s:%d: the memory log is damaged: mend or delete that line", file.Name(), number)
		default:
			records = append(records, r)
		}
	}
	return records, data, nil
}

func (r record) valid() bool {
	return r.Version > 0 && slices.Contains([]string{opAdd, opForget, opOn, opOff}, r.Op) &&
		!slices.ContainsFunc(r.Facts, func(f Fact) bool { return f.ID == "" || f.Text == "" })
}

func (s *Store) snapshotPath() string { return filepath.Join(s.dir, "memory.md") }

// writeSnapshot lists the facts in force, of every project.
func (s *Store) writeSnapshot(records []record) error {
	owners := map[string]bool{}
	for _, r := range records {
		for _, fact := range r.Facts {
			owners[fact.Project] = true
		}
	}
	var page strings.Builder
	page.WriteString("# What lode remembers\n\nThis page is written from log.jsonl, and edits to it are lost. Use `lode memory` to change it.\n")
	inert := strings.NewReplacer("<", `\<`, "[", `\[`, `\`, `\\`)
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		scope, title := Project, owner
		if owner == "" {
			scope, title = User, "In every project"
		}
		for i, fact := range newView(records, owner).live(scope) {
			if i == 0 {
				fmt.Fprintf(&page, "\n## %s\n\n", inert.Replace(term.CleanLine(title)))
			}
			fmt.Fprintf(&page, "- %s (`%s`, %s)\n", inert.Replace(term.CleanLine(fact.Text)), fact.ID, fact.Time.Format(time.DateOnly))
		}
	}
	if err := disk.WriteAtomic(s.snapshotPath(), false, []byte(page.String())); err != nil {
		return fmt.Errorf("the memory log is up to date, but not its snapshot: %w", err)
	}
	return nil
}
