package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
)

// ErrNoEntry is matched by the error for an entry's id that a journal lacks.
var ErrNoEntry = errors.New("no such entry")

// Tree is the entries of a journal in the order of their ids, which start at 1.
type Tree []Entry

// At is the conversation that ends with the given entry.
func (t Tree) At(id int) History {
	var h History
	for ; id > 0; id = t[id-1].Parent {
		h = append(h, t[id-1])
	}
	slices.Reverse(h)
	return h
}

// Latest is the conversation that was last added to.
func (t Tree) Latest() History { return t.At(len(t)) }

// Read returns the journal at path. A last line that a crash tore is left out.
func Read(path string) (Tree, error) {
	tree, _, err := readTree(path)
	return tree, err
}

// readTree also gives the length of the file's whole lines.
func readTree(path string) (tree Tree, whole int64, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var e Entry
		number := len(tree) + 1
		if json.Unmarshal(line, &e) != nil || !e.fits(number) {
			return nil, 0, fmt.Errorf("%s:%d: the journal is damaged", path, number)
		}
		if e.Header != nil && e.Header.Version > Version {
			return nil, 0, fmt.Errorf("%s has format %d, and this lode reads up to %d: upgrade lode", path, e.Header.Version, Version)
		}
		tree = append(tree, e)
	}
	if len(tree) == 0 {
		return nil, 0, fmt.Errorf("%s: the journal is empty", path)
	}
	return tree, int64(len(data)), nil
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
	whole := true
	switch e.Kind {
	case Start, Switch, Setup:
		whole = e.Header != nil
	case Reply, Aside:
		whole = e.Reply != nil
	}
	return whole && e.ID == line && e.Parent >= 0 && e.Parent < line && (line == 1) == (e.Kind == Start) && (line == 1) == (e.Parent == 0)
}
