package session_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/lode/lode/internal/agent/session"
)

// The files are never rewritten: they stand for what users have saved.
func TestAJournalOfEachVersionIsReadInFull(t *testing.T) {
	for version := 1; version <= session.Version; version++ {
		path := fmt.Sprintf("testdata/version%d.jsonl", version)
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
	}
}
