package undo_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withRecords makes the project as the tasks of testdata/v1 left it, with those records under each format's name.
func withRecords(t *testing.T, formats ...string) *project {
	p := newProject(t, "echo two > kept; echo new > made; echo run > run.sh; chmod 644 kept made; chmod 755 run.sh; ln -s kept link")
	root, err := filepath.EvalSymlinks(p.dir)
	p.check(err)
	for _, format := range formats {
		p.check(os.CopyFS(filepath.Join(p.home, "undo", format, fmt.Sprintf("%.12x", sha256.Sum256([]byte(root)))), os.DirFS("testdata/v1")))
	}
	return p
}

func TestRecordsOfVersion1StillUndo(t *testing.T) {
	p := withRecords(t, "v1")
	if !p.find("task002").Undone {
		t.Error("the second task was undone already")
	}
	p.undo()
	p.is(map[string]string{"kept": "-rw-r--r-- one\n", "gone": "-rw-r--r-- old\n", "run.sh": "-rw-r--r-- run\n"})
}

func TestNewerRecordsAreRefusedByName(t *testing.T) {
	p := withRecords(t, "v1", "v2")
	if _, _, err := p.store.Find(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "has format 2") {
		t.Errorf("got %v", err)
	}
}
