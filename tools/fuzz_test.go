package tools

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/lode/lode/internal/text/textfile"
)

// One input stands for a call's arguments, and for a file to edit.
func FuzzArgumentsAndEdits(f *testing.F) {
	f.Add(`{"text":12,"count":"3.0","flag":"true","list":"a|b"}`, "a", "b")
	f.Add(`{"text":"é","list":["a"],"count":null}`, "é", "")
	f.Add("func f() {\r\n\tif a {\r\n\t\tb()\r\n\t}\r\n}\n", "if a {\n  b()\n}", "if a {\n  if c {\n    b()\n  }\n}")
	f.Add("caf\xe9\rtea\r", "café\n", "thé\n\n")
	f.Add("a\rb\n\nc", "b\n", "")
	f.Add("a\rb\n", "b", "")
	f.Fuzz(func(t *testing.T, input, before, after string) {
		checkArguments(t, input)
		for _, path := range []string{"a.py", "a.c", "a.json", "a.yaml", "a.md"} { // no text may make a check panic
			f := file{path: path, text: before}
			_, _, _ = syntaxWarning(f, input), checkPlaceholders(f, input), insertion{f, 0, len(before), input}.checkPasted()
		}
		// Both texts of an edit come out of JSON.
		checkEdit(t, []byte(input), toLF(strings.ToValidUTF8(before, "")), toLF(strings.ToValidUTF8(after, "")))
	})
}

func checkArguments(t *testing.T, arguments string) {
	type args struct {
		Text  string   `json:"text"`
		Count int      `json:"count,omitempty"`
		Flag  bool     `json:"flag,omitempty"`
		List  []string `json:"list,omitempty"`
	}
	got, err := Decode[args]("try", arguments)
	if err != nil {
		if !strings.Contains(err.Error(), "try{text, count?, flag?, list?}") {
			t.Errorf("the error does not show the way: %v", err)
		}
		return
	}
	if len(got.List) == 0 {
		got.List = nil
	}
	plain, _ := json.Marshal(got)
	if again, err := Decode[args]("try", string(plain)); err != nil || !reflect.DeepEqual(got, again) {
		t.Errorf("%s is read as %+v: %v", plain, again, err)
	}
}

func checkEdit(t *testing.T, raw []byte, before, after string) {
	text, encoding, isText := textfile.Decode(raw)
	doc := newDocument(file{raw: raw, text: string(text), encoding: encoding})
	if !isText || before == "" {
		return
	}
	nearest(textfile.Lines(doc.text), textfile.Lines(before))
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, m := range append(exactMatches(doc.text, before, after), looseMatches(doc.text, before, after)...) {
		if words(doc.text[m.start:m.end]) != words(before) || words(m.replacement) != words(after) {
			t.Fatalf("%q is to become %q", doc.text[m.start:m.end], m.replacement)
		}
		edited, err := doc.replace(m.start, m.end, m.replacement)
		if err != nil {
			continue
		}
		if got, want := toLF(string(encoding.Decode(edited))), doc.text[:m.start]+m.replacement+doc.text[m.end:]; got != want {
			t.Fatalf("the file reads %q, not %q", got, want)
		}
	}
}
