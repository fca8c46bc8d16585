package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestExactSearchReadsEveryEncodingAndShowsNoKey(t *testing.T) {
	s := newServed(t)
	const clean = "def order():\n    return 'un café très léger, déjà payé'\n"
	var latin1, utf16 []byte
	for _, r := range clean {
		latin1, utf16 = append(latin1, byte(r)), append(utf16, byte(r), 0)
	}
	saved := map[string]string{
		"clean.py": clean, "crlf.py": strings.ReplaceAll(clean, "\n", "\r\n"), "cr.py": strings.ReplaceAll(clean, "\n", "\r"),
		"bom.py": "\uFEFF" + clean, "latin1.py": string(latin1), "utf16.py": "\xff\xfe" + string(utf16), "bare16.py": string(utf16),
		"unended.py": strings.TrimSpace(clean),
	}
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("Filler", 10) + "\n-----END " + "PRIVATE KEY-----\n"
	testenv.Write(t, s.project, saved)
	testenv.Write(t, s.project, map[string]string{
		"binary.py": "\x00\x01" + clean, "signer.py": "KEY = '''" + key + "'''\nnarwhal = 1\n", "deploy": "narwhal\n" + key,
		"dump.sql": strings.Repeat("-- padding\n", 1<<20) + "narwhal\n", "app.min.js": strings.Repeat("a=b;", 5000) + "narwhal\x1b[2J;" + strings.Repeat("c=d;", 5000),
	})
	outside := filepath.Join(s.dir, "outside.txt")
	s.must(os.WriteFile(outside, []byte("narwhal\n"), 0o600))
	s.must(os.Symlink(outside, filepath.Join(s.project, "link.txt")))

	for _, when := range []string{"without an index", "with one"} {
		out := s.lode("search", "--regex", `^def|café.*payé'$`)
		for name := range saved {
			if !strings.Contains(out, name+":1  in order: def order():\n") || !strings.Contains(out, name+":2  in order: return 'un café") {
				t.Errorf("%s, %s is missing from\n%s", when, name, out)
			}
		}
		if got := strings.Count(out, "\n"); got != 2*len(saved) {
			t.Errorf("%s, got %d lines:\n%s", when, got, out)
		}
		for _, text := range []string{"return 'un", "déjà payé"} {
			if out := s.lode("search", "-lF", text); strings.Count(out, "\n") != len(saved) {
				t.Errorf("%s, %q is in\n%s", when, text, out)
			}
		}
		out = s.lode("search", "--regex", "narwhal|Filler|walrus")
		if strings.Count(out, "\n") != 3 || len(out) > 600 || !strings.Contains(out, "signer.py:5 ") || !strings.Contains(out, "dump.sql:1048577 ") ||
			!strings.Contains(out, `a=b;narwhal\x1b[2J;c=d`) {
			t.Errorf("%s, got\n%s", when, out)
		}
		s.lode("index")
	}
}

func TestExactSearchOverMCP(t *testing.T) {
	s := newServed(t).start("--tools", "edit,write")
	s.gives("search", `{"query": "Backoff(", "literal": true}`, "retry.go:4  in Backoff: func Backoff(", "retry.go:8  in send: ", "!waits longer")
	s.gives("search", `{"query": "BACK.FF", "regex": true, "ignore_case": true, "limit": 1}`, "retry.go:4 ", "[shown: 1 of 3 matching lines]")
	s.gives("search", `{"query": "walrus", "literal": true}`, "No line matches.")
	s.gives("search", `{"query": "&&="}`, "call search with literal")
	s.refuses("search", `{"query": "Backoff(", "regex": true}`, "missing closing )")
	s.refuses("search", `{"query": "a", "regex": true, "literal": true}`, "not both")

	listed, err := s.session.ListTools(t.Context(), nil)
	s.must(err)
	if schemas, _ := json.Marshal(listed.Tools); strings.Contains(string(schemas), `"final"`) || !strings.Contains(string(schemas), `"old_text"`) {
		t.Errorf("the tools are %s", schemas)
	}
}
