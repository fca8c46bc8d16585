package session

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Journal is a conversation that is being written.
type Journal struct {
	file    *os.File
	history History
	failure error
}

// Create starts a journal in dir that only its owner can read. It fills in the
// header's Version and Session.
func Create(dir string, header Header) (*Journal, error) {
	header.Version, header.Session = Version, strings.ToLower(rand.Text()[:12])
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the journal: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, header.Session+".jsonl"), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("creating the journal: %w", err)
	}
	j := &Journal{file: file}
	if err := j.Append(Entry{Kind: Start, Header: &header}); err != nil {
		file.Close()
		return nil, err
	}
	return j, nil
}

// ID names the session.
func (j *Journal) ID() string { return j.history[0].Header.Session }

// Path is the journal's file.
func (j *Journal) Path() string { return j.file.Name() }

// History is the conversation so far.
func (j *Journal) History() History { return j.history }

// Append gives e its id, parent and time, and returns once it is on disk.
// After one failure it writes nothing more, so only a last line can be torn.
func (j *Journal) Append(e Entry) error {
	if j.failure != nil {
		return j.failure
	}
	e.ID, e.Parent, e.Time = len(j.history)+1, len(j.history), time.Now().UTC()
	encoder := json.NewEncoder(j.file)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		j.failure = fmt.Errorf("writing the journal: %w", err)
		return j.failure
	}
	j.history = append(j.history, e)
	return nil
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }

// Read returns the conversation that leads to the last entry of the journal at
// path. A last line that a crash tore is left out.
func Read(path string) (History, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var e Entry
		number := len(entries) + 1
		if json.Unmarshal(line, &e) != nil || !e.fits(number) {
			return nil, fmt.Errorf("%s:%d: the journal is damaged", path, number)
		}
		if e.Header != nil && e.Header.Version > Version {
			return nil, fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", path, e.Header.Version, Version)
		}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: the journal is empty", path)
	}
	return lineage(entries), nil
}

// ReadHeader reads no more than the first line of the journal at path.
func ReadHeader(path string) (Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	var e Entry
	if json.NewDecoder(file).Decode(&e) != nil || !e.fits(1) {
		return Header{}, fmt.Errorf("%s:1: the journal is damaged", path)
	}
	return *e.Header, nil
}

// fits reports whether e can stand on the given line of a journal.
func (e Entry) fits(line int) bool {
	if line == 1 {
		return e.ID == 1 && e.Parent == 0 && e.Kind == Start && e.Header != nil
	}
	return e.ID == line && e.Parent > 0 && e.Parent < line && e.Kind != Start && (e.Kind != Reply || e.Reply != nil)
}
