package session

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Journal is a conversation that is being written. It is safe for concurrent use.
type Journal struct {
	file *lockedFile // nil if nothing is saved

	mu      sync.Mutex
	tree    Tree
	history History
	failure error
	notices []string // for the next entry
	found   int      // how many entries it had when it was opened
}

// Create starts a journal in dir that only its owner can read, or without a
// dir in memory alone. It fills in the header's Version and Session.
func Create(dir string, header Header) (*Journal, error) {
	header.Session = strings.ToLower(rand.Text()[:12])
	return create(dir, header)
}

func create(dir string, header Header) (*Journal, error) {
	header.Version = Version
	if root, err := filepath.EvalSymlinks(header.Root); err == nil && header.Root != "" {
		header.Root = root // a link may lead elsewhere by the time that the session is resumed
	}
	j := &Journal{}
	if dir != "" {
		err := os.MkdirAll(dir, 0o700)
		if err == nil {
			j.file, err = openLocked(filepath.Join(dir, header.Session+extension), os.O_CREATE|os.O_EXCL)
		}
		if err != nil {
			return nil, fmt.Errorf("creating the journal: %w", err)
		}
	}
	if err := j.Append(Entry{Kind: Start, Header: &header}); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// Open takes up the journal at path where it was left. It drops a last line
// that a crash tore, and changes nothing in a journal that is otherwise damaged.
func Open(path string) (*Journal, error) {
	file, err := openLocked(path, 0)
	if err != nil {
		return nil, err
	}
	tree, whole, err := readTree(path)
	if err == nil {
		err = file.Truncate(whole)
	}
	if err != nil {
		_ = closeLocked(file)
		return nil, err
	}
	return &Journal{file: file, tree: tree, history: tree.Latest(), found: len(tree)}, nil
}

// ID names the session.
func (j *Journal) ID() string { return j.History()[0].Header.Session }

// Path is the journal's file, or "" if it has none.
func (j *Journal) Path() string {
	if j.file == nil {
		return ""
	}
	return j.file.Name()
}

// History is the conversation so far. The caller must not change it.
func (j *Journal) History() History {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.history)
}

// Tree is every entry, on every branch. The caller must not change it.
func (j *Journal) Tree() Tree {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.tree)
}

// Append gives e its id, parent and time, and returns once it is on disk.
// After one failure it writes nothing more, so only a last line can be torn.
func (j *Journal) Append(e Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.Parent = len(j.tree)
	if err := j.write(&e); err != nil {
		return err
	}
	j.history = append(j.history, e)
	return nil
}

// Notice has a remark to the user saved with the next entry.
func (j *Journal) Notice(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notices = append(j.notices, text)
}

// DropNotices forgets those that no entry has taken.
func (j *Journal) DropNotices() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notices = nil
}

// Branch makes the conversation that ends with the given entry the present one.
func (j *Journal) Branch(from int) error { return j.BranchEdited(from, nil) }

// BranchEdited is Branch, with an edit of that conversation.
func (j *Journal) BranchEdited(from int, edit *Edit) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.tree.Check(from); err != nil {
		return err
	}
	if err := j.write(&Entry{Kind: Branch, Parent: from, Edit: edit}); err != nil {
		return err
	}
	j.history = j.tree.Latest()
	return nil
}

func (j *Journal) write(e *Entry) error {
	if j.failure != nil {
		return j.failure
	}
	e.ID, e.Time = len(j.tree)+1, time.Now().UTC()
	e.Notices, j.notices = j.notices, nil
	e.Reopened = j.found > 0 && len(j.tree) == j.found
	if j.file != nil {
		line, err := e.encode()
		if err == nil {
			_, err = j.file.Write(line)
		}
		if err == nil {
			err = j.file.Sync()
		}
		if err != nil {
			j.failure = fmt.Errorf("writing the journal: %w", err)
			return j.failure
		}
	}
	j.tree = append(j.tree, *e)
	return nil
}

// encode also mends bad UTF-8 in e as it does in the line, so that a request made
// of the file has the same bytes as one made of e.
func (e *Entry) encode() ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil || !bytes.Contains(line.Bytes(), []byte(`\ufffd`)) {
		return line.Bytes(), err
	}
	*e = Entry{}
	return line.Bytes(), json.Unmarshal(line.Bytes(), e)
}

// Close closes the file, and removes it if nothing was ever said.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	if !slices.ContainsFunc(j.Tree(), func(e Entry) bool { return e.Kind == Task || e.Kind == Queued }) {
		_ = os.Remove(j.Path()) // if it stays, it is only an empty session
	}
	return closeLocked(j.file)
}
