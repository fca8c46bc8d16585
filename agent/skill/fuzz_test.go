package skill

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/frontmatter"
)

func FuzzTemplate(f *testing.F) {
	f.Add([]byte("---\ndescription: Use when: asked\ntools: [a, b]\n---\nFix $1 in $2, not \\$3: $ARGUMENTS"), `/fix "a b" it's`)
	f.Add([]byte("\ufeff---\r\nname: &a |\r\n  n\r\ndescription: *a\r\n---\r\n$10"), "/etc/hosts $1")
	f.Fuzz(func(t *testing.T, raw []byte, typed string) {
		name, arguments, ok := ParseCommand(typed)
		if ok && strings.Join(strings.Fields(typed), " ") != strings.Join(strings.Fields("/"+name+" "+arguments), " ") {
			t.Errorf("the command is %q with %q", name, arguments)
		}
		if got, err := (Entry{Kind: Template}).fill("<$ARGUMENTS>", arguments); err == nil && got != "<"+arguments+">" {
			t.Errorf("%q is filled in as %q", arguments, got)
		}
		doc, err := frontmatter.Parse(raw)
		if err != nil {
			return
		}
		for _, text := range append(doc.List("tools"), doc.Body, doc.Text("name"), doc.Text("description")) {
			if !utf8.ValidString(text) || text != strings.TrimSpace(text) {
				t.Errorf("it holds %q", text)
			}
		}
		escaped := strings.ReplaceAll(doc.Body, `\`, "")
		if got, err := (Entry{Kind: Template}).fill(placeholder().ReplaceAllString(escaped, `\$0`), arguments); err == nil && got != escaped {
			t.Errorf("with every placeholder escaped, %q becomes %q", escaped, got)
		}
	})
}
