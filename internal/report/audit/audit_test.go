package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/secret"
)

func open(t *testing.T, home string, keys ...string) *Log {
	return Open(home, "/project", secret.Finder{}.With(keys...), func(text string) { t.Error(text) })
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestSecretsAndFileContentStayOut(t *testing.T) {
	const known, aws = "plainwords", "AKIA" + "ABCDEFGHIJKLMNOP"
	for name, c := range map[string]struct {
		call         event.ToolCall
		hidden, kept string
	}{
		"a known key":        {event.ToolCall{Subject: "curl -d " + known}, known, "curl -d [redacted]"},
		"behind an escape":   {event.ToolCall{Arguments: `{"q": "one\n` + aws + `"}`}, aws, `"q":"one\n[redacted]"`},
		"by its name":        {event.ToolCall{Arguments: `{"db": {"password": ["open sesame"], "port": 5432}}`}, "sesame", `"db.port":"5432"`},
		"as a name":          {event.ToolCall{Arguments: `{"` + known + `": 1}`}, known, `"[redacted]"`},
		"across the cut":     {event.ToolCall{Subject: strings.Repeat(" ", maxSubject-5) + known + " more"}, "plain", "[redacted]… [4106 bytes]"},
		"a file's content":   {event.ToolCall{Arguments: `{"path": "a", "content": "private"}`}, "private", `"content":"[7 bytes]"`},
		"a call that is cut": {event.ToolCall{Arguments: `{"content": "private`}, "private", `"malformed":"[20 bytes]"`},
	} {
		log := open(t, t.TempDir(), known)
		log.Record("s", "", c.call)
		if got := read(t, log.path); strings.Contains(got, c.hidden) || !strings.Contains(got, c.kept) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestALineIsBounded(t *testing.T) {
	huge, arguments := strings.Repeat("é\x01", 30_000), map[string]string{}
	for i := range 40 {
		arguments[fmt.Sprint(i, huge[:600])] = huge[:3000]
	}
	encoded, _ := json.Marshal(arguments)
	log := open(t, t.TempDir())
	log.Record("s", "", event.ToolCall{ID: huge, Name: huge, Subject: huge, Arguments: string(encoded)})
	if got := read(t, log.path); len(got) > 48<<10 || !json.Valid([]byte(got)) || !strings.Contains(got, "more were left out") {
		t.Errorf("%d bytes: %.200s", len(got), got)
	}
}

func TestRotationKeepsTheLatestAndOnlyForTheOwner(t *testing.T) {
	log := open(t, filepath.Join(t.TempDir(), "new"))
	log.maxFile = 200 // one line
	for i := range 9 {
		log.Write(Entry{Type: "test", Subject: fmt.Sprint("line ", i)})
	}
	for suffix, want := range map[string]string{"": "line 8", ".1": "line 7", ".2": "line 6", ".3": "line 5"} {
		if got := read(t, log.path+suffix); !strings.Contains(got, want) {
			t.Errorf("%q holds %s", suffix, got)
		}
	}
	files, _ := filepath.Glob(log.path + "*")
	if len(files) != oldFiles+2 {
		t.Errorf("files: %v", files)
	}
	for _, path := range append(files, filepath.Dir(log.path)) {
		if info, _ := os.Stat(path); info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestATornLineAndALooseModeAreMended(t *testing.T) {
	log := open(t, t.TempDir())
	if err := os.WriteFile(log.path, []byte(`{"v":1,"ti`), 0o644); err != nil {
		t.Fatal(err)
	}
	log.Write(Entry{Type: "test"})
	_, second, _ := strings.Cut(read(t, log.path), "\n")
	if info, _ := os.Stat(log.path); info.Mode() != 0o600 || !json.Valid([]byte(second)) {
		t.Errorf("mode %v, second line %q", info.Mode(), second)
	}
}

func TestALockThatIsKeptLosesNoLine(t *testing.T) {
	log := open(t, t.TempDir())
	lock := flock.New(log.path + ".lock")
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	log.Write(Entry{Type: "test"})
	if got := read(t, log.path); !json.Valid([]byte(got)) {
		t.Error(got)
	}
}

func TestSeveralProcessesLoseNoLine(t *testing.T) {
	const processes, lines = 4, 100
	if home := os.Getenv("LODE_AUDIT_CHILD_HOME"); home != "" {
		log := open(t, home)
		log.maxFile = 16 << 10 // they fill between three and four files
		for i := range lines {
			log.Write(Entry{Type: "test", Subject: fmt.Sprintf("line %03d of a process", i)})
		}
		return
	}
	home := t.TempDir()
	var children []*exec.Cmd
	for range processes {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "LODE_AUDIT_CHILD_HOME="+home)
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		children = append(children, child)
	}
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Error(err)
		}
	}
	seen := map[string]bool{}
	old, _ := filepath.Glob(filepath.Join(home, File+".?"))
	for _, path := range append(old, filepath.Join(home, File)) {
		for line := range strings.Lines(read(t, path)) {
			var entry struct {
				PID     int
				Subject string
			}
			if err := json.Unmarshal([]byte(line), &entry); err != nil {
				t.Fatalf("%v: %q", err, line)
			}
			seen[fmt.Sprint(entry)] = true
		}
	}
	if len(seen) != processes*lines || len(old) < 2 {
		t.Errorf("%d lines, with the older files %v", len(seen), old)
	}
}

func BenchmarkRecord(b *testing.B) {
	log := Open(b.TempDir(), "/project", secret.NewFinder(), func(text string) { b.Fatal(text) })
	for b.Loop() {
		log.Record("s", "", event.ToolCall{ID: "c1", Name: "read", Subject: "a/b.go", Arguments: `{"path":"a/b.go","start_line":10}`})
	}
}
