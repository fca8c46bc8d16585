package index

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestTextThatChangedUnseenEndsTheTrustInAWatch(t *testing.T) {
	top := t.TempDir()
	testenv.Write(t, top, map[string]string{"a.txt": "walrus\n"})
	ix, err := Open(top, Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer ix.Watch()()
	for range 200 { // until the watch keeps its listing
		first, _ := ix.list(t.Context())
		second, _ := ix.list(t.Context())
		if &first[0] == &second[0] {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	text := func() (string, error) {
		s, err := ix.Update(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		return s.Text(s.Find("a.txt"))
	}
	if _, err := text(); err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Link(filepath.Join(top, "a.txt"), link); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, filepath.Dir(link), map[string]string{"link": "badger\n"})
	if got, _ := text(); got == "walrus\n" {
		t.Error("the old text was given")
	}
	if got, err := text(); got != "badger\n" {
		t.Errorf("the second try gives %q, %v", got, err)
	}
}
