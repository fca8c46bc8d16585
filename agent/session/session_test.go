package session_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func journal(t *testing.T, entries ...session.Entry) *session.Journal {
	t.Helper()
	j, err := session.Create(filepath.Join(t.TempDir(), "sessions"), session.Header{System: "system"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { j.Close() })
	for _, e := range entries {
		if err := j.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	return j
}

func TestTheFileGivesTheSameRequestAndIsPrivate(t *testing.T) {
	reply := llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "bash", Arguments: "{torn"}}}
	j := journal(t,
		session.Entry{Kind: session.Task, Text: "task"},
		session.Entry{Kind: session.Context, Text: "code"},
		session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: llm.Message{Role: llm.Assistant}}},
		session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: reply}},
		session.Entry{Kind: session.Action, CallID: "a", Text: "ls"},
		session.Entry{Kind: session.Result, CallID: "a", Tool: "bash", Text: "out"},
	)
	want := llm.Request{System: "system", Messages: []llm.Message{
		{Role: llm.User, Text: "task\n\ncode"}, reply, {Role: llm.ToolResult, CallID: "a", Tool: "bash", Text: "out"},
	}}
	read, err := session.Read(j.Path())
	if err != nil || !reflect.DeepEqual(read.Latest().Request(), want) || !reflect.DeepEqual(j.History().Request(), want) {
		t.Errorf("got %+v, %v", read.Latest().Request(), err)
	}
	for _, path := range []string{j.Path(), filepath.Dir(j.Path())} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestRead(t *testing.T) {
	const start = `{"id":1,"kind":"start","header":{"version":1}}` + "\n" + `{"id":2,"parent":1,"kind":"task","text":"first"}` + "\n"
	for name, c := range map[string]struct{ file, want string }{
		"a torn last line": {start + `{"id":3,"parent":2,"ki`, "first"},
		"a branch":         {start + `{"id":3,"parent":1,"kind":"task","text":"second"}` + "\n", "second"},
		"damage":           {start + "junk\n", ":3: the journal is damaged"},
		"a cycle":          {start + `{"id":3,"parent":3,"kind":"task"}` + "\n", ":3: the journal is damaged"},
		"a newer format":   {strings.Replace(start, `"version":1`, `"version":99`, 1), "upgrade lode"},
		"nothing":          {"", "the journal is empty"},
	} {
		path := filepath.Join(t.TempDir(), "j.jsonl")
		if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		history, err := session.Read(path)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && history.Latest().Request().Messages[0].Text != c.want {
			t.Errorf("%s: got %+v, %v", name, history, err)
		}
	}
}

func TestSeenFollowsWhatIsInTheContext(t *testing.T) {
	j := journal(t,
		session.Entry{Kind: session.Context, Text: "pack", Shown: []session.Lines{session.NewLines("a", 5, "five\nsix\n")}},
		session.Entry{Kind: session.Result, Text: "read", Shown: []session.Lines{session.NewLines("a", 6, "SIX")}},
	)
	seen := j.History().Seen()
	if !seen("a", 5, "five") || !seen("a", 6, "SIX") || seen("a", 6, "six") || seen("a", 4, "five") || seen("b", 5, "five") {
		t.Error("a line counts by its path, its number and its latest text")
	}
	if err := j.Append(session.Entry{Kind: session.Snip, Snipped: []int{2}}); err != nil {
		t.Fatal(err)
	}
	if h := j.History(); h.Seen()("a", 5, "five") || !strings.HasSuffix(h.Request().Messages[0].Text, h[1].Pointer()) || h[1].Text != "pack" {
		t.Error("a snipped entry leaves the context, and stays in the journal")
	}
}
