package session_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/lode/lode/agent/session"
)

// The files are never rewritten: they stand for what users have saved. A new field needs a new one.
func TestAJournalOfEachVersionIsReadInFull(t *testing.T) {
	filled := map[string]bool{"Revised": true} // which is not stored
	for version := 1; version <= session.Version; version++ {
		more, _ := filepath.Glob(fmt.Sprintf("testdata/version%d-*.jsonl", version))
		for _, path := range append(more, fmt.Sprintf("testdata/version%d.jsonl", version)) {
			for _, e := range readInFull(t, path) {
				for field, value := range reflect.ValueOf(e).Fields() {
					filled[field.Name] = filled[field.Name] || !value.IsZero()
				}
			}
		}
	}
	for name, ok := range filled {
		if !ok {
			t.Errorf("no journal in testdata has an entry with %s", name)
		}
	}
}

func readInFull(t *testing.T, path string) session.Tree {
	tree, err := session.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	for _, got := range tree {
		var want session.Entry
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:%d: %v\n got %+v\nwant %+v", path, got.ID, err, got, want)
		}
	}
	return tree
}
