package session

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzJournal(f *testing.F) {
	const start = `{"id":1,"kind":"start","header":{"version":1,"session":"s"}}
{"id":2,"parent":1,"kind":"task","text":"a","shown":[{}]}
{"id":3,"parent":2,"kind":"reply","reply":{"role":"assistant","calls":[{"id":"c","name":"read"}]}}
{"id":4,"parent":3,"kind":"result","call_id":"c","text":"b"}
`
	for _, rest := range []string{
		`{"id":5,"par`,
		`{"id":5,"parent":4,"kind":"snip","snipped":[4]}` + "\n" + `{"id":6,"parent":5,"kind":"summary","status":"applied","digest":{"from":2,"through":4,"notes":["d"],"frame":{}}}` + "\n" +
			`{"id":7,"parent":6,"kind":"branch","edit":{"changes":[{"at":5,"part":"notes"}]}}` + "\n",
		`{"id":5,"parent":4,"kind":"branch","edit":{"system":"s","changes":[{"at":1,"add":true,"message":{"role":"assistant"}},{"at":2,"message":{"role":"user"}},{"at":3}]}}` + "\n" + `{"id":6,"parent":2,"kind":"queued","text":"q"}` + "\n" + `{"id":7,"parent":6,"kind":"withdrawn","ref":6}` + "\n",
	} {
		f.Add([]byte(start + rest))
	}
	path := filepath.Join(f.TempDir(), "s"+extension)
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		j, err := Open(path)
		if err != nil {
			if left, _ := os.ReadFile(path); !bytes.Equal(left, data) || !strings.Contains(err.Error(), path) {
				t.Errorf("the journal was changed, or is not named: %v", err)
			}
			return
		}
		defer j.Close()
		j.Tree().Limbs()
		h := j.History()
		h.Slots()
		h.Fill()
		h.Step()
		h.Waiting()
		h.OpenCalls()
		if err := j.Append(Entry{Kind: Task, Text: "next"}); err != nil {
			t.Fatal(err)
		}
		tree, err := Read(path)
		if err != nil || len(tree) != bytes.Count(data, []byte("\n"))+1 {
			t.Fatalf("after one more, there are %d entries: %v", len(tree), err)
		}
		live, _ := json.Marshal(j.History().Request())
		if read, _ := json.Marshal(tree.Latest().Request()); !bytes.Equal(live, read) {
			t.Errorf("the request is %s, and after a restart %s", live, read)
		}
	})
}
