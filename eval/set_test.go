package eval_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/lode/lode/eval"
)

func TestASetAsPeopleSaveIt(t *testing.T) {
	cases, err := eval.ReadSet("set", strings.NewReader("\ufeff\r\n"+
		`{"query": "q", "root": "./src/", "kind": "other", "relevant": ["./src/a.go", {"path": "src\\b.go", "start_line": 7}]}`+"\r\n\r\n"))
	want := []eval.Case{{ID: "line 2", Query: "q", Root: "src", Relevant: []eval.Target{{Path: "src/a.go"}, {Path: "src/b.go", StartLine: 7, EndLine: 7}}}}
	if !reflect.DeepEqual(cases, want) {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestMalformedSets(t *testing.T) {
	const good = `{"query": "q", "relevant": ["a"]}` + "\n"
	for set, want := range map[string]string{
		"\n":                                "holds no queries",
		"\x00\x01\x02":                      "is not text",
		good + `{"query": `:                 "set, line 2: not a JSON object",
		"[" + good[:len(good)-1] + "]":      "one JSON object",
		`null`:                              `"query" is missing`,
		`{"query": " ", "relevant": ["a"]}`: `"query" is missing`,
		`{"query": 1, "relevant": ["a"]}`:   `"query" cannot be a JSON number`,
		`{"query": "q"}`:                    `"relevant" is missing`,
		`{"query": "q", "relevant": "a"}`:   `"relevant" cannot be a JSON string`,
		`{"query": "q", "relevant": [{}]}`:  `no "path"`,
		`{"repo": "a/b", ` + good[1:]:       `needs a "commit"`,
		`{"root": "a/../..", ` + good[1:]:   "upwards",
		`{"secondary": [null], ` + good[1:]: `no "path"`,
		`{"secondary": [{"path": "a", "start_line": 5, "end_line": 4}], ` + good[1:]: "impossible lines 5 to 4",
	} {
		if _, err := eval.ReadSet("set", strings.NewReader(set)); !errors.Is(err, eval.ErrBadSet) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", set, err, want)
		}
	}
}
