package frontmatter

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFieldsAsRealFilesWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		"d: plain":                             "plain",
		"d: 1.10":                              "1.10",
		"d:":                                   "",
		"d: Use when: asked\nother: [a, b]":    "Use when: asked",
		"d: Use when: asked\n  or: told":       "Use when: asked or: told",
		"d: [file] [line]":                     "[file] [line]",
		"d: [file]":                            "[file]",
		`d: "Review" a change`:                 `"Review" a change`,
		"d: `go` code":                         "`go` code",
		"d: >\n  one\n  two\nother: a: b":      "one two",
		"other: &x shared\nd: *x":              "shared",
		"metadata:\n  d: inner\nd: 'it''s so'": "it's so",
	} {
		doc, err := Parse([]byte("---\n" + written + "\n---\n\nbody\n---\nmore\n"))
		if err != nil || doc.Text("d") != want || doc.Body != "body\n---\nmore" {
			t.Errorf("%q gives %q, body %q, %v; want %q", written, doc.Text("d"), doc.Body, err, want)
		}
	}
}

func TestAnyEncodingAndLineEnds(t *testing.T) {
	const clean = "---\na: read, café\nb: [read, café]\nc: true\n---\none\ntwo"
	wide := []byte{0xff, 0xfe}
	for _, r := range clean {
		wide = append(wide, byte(r), 0)
	}
	for _, raw := range []string{clean, "\ufeff" + clean, string(wide), strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "é", "\xe9")} {
		doc, err := Parse([]byte(raw))
		want := []string{"read", "café"}
		if err != nil || !slices.Equal(doc.List("a"), want) || !slices.Equal(doc.List("b"), want) || !doc.Bool("c") || doc.Body != "one\ntwo" {
			t.Errorf("%q gives %q, %q, body %q, %v", raw, doc.List("a"), doc.List("b"), doc.Body, err)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for raw, want := range map[string]string{
		"---\na: b\n":              "does not end",
		"---\n- a\n---\n":          "name: value",
		"---\na: b\nc\n---\n":      "not YAML: line 3",
		"\x00\x01\x02\x00\x00\x00": "not text",
		strings.Repeat("a", 2<<20): "1 MB",
		"---\na: " + strings.Repeat("[", 40_000) + "\n---": "32 KB",
	} {
		if _, err := Parse([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", raw, err, want)
		}
	}
	if _, err := Read(filepath.Join(t.TempDir(), "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if _, err := Read(t.TempDir()); err == nil {
		t.Error("a folder was read")
	}
}
