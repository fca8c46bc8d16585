package memory

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
)

func FuzzLog(f *testing.F) {
	const added = `{"version":1,"op":"add","facts":[{"id":"a1","text":"Use tabs.","scope":"user"},{"id":"b2","text":"Use spaces.","scope":"user","replaces":["a1"]}]}`
	for _, log := range []string{added, "\ufeff" + added + "\r\n\n" + `{"version":1,"op":"forget","ids":["a1"]}` + "\n{\"ver", `{"version":1,"op":"off"}` + "\n"} {
		f.Add([]byte(log))
	}
	s := Open(f.TempDir(), f.TempDir(), Options{})
	f.Fuzz(func(t *testing.T, log []byte) {
		if err := os.WriteFile(s.logPath(), log, 0o600); err != nil {
			t.Fatal(err)
		}
		before, err := s.load()
		if err != nil {
			refusal := s.Turn(true, User)
			if left, _ := os.ReadFile(s.logPath()); refusal == nil || !bytes.Equal(left, log) || !strings.Contains(err.Error(), s.logPath()) {
				t.Errorf("the log was changed, or is not named: %v", err)
			}
			return
		}
		if err := s.Turn(before.off[User], User); err != nil {
			t.Fatal(err)
		}
		after, err := s.load()
		if err != nil {
			t.Fatalf("one more record breaks the log: %v", err)
		}
		if was, is := IDs(before.live("")), IDs(after.live("")); !slices.Equal(was, is) || after.off[User] == before.off[User] {
			t.Errorf("the facts %q became %q, or the record is lost", was, is)
		}
	})
}
