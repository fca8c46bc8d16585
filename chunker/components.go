package chunker

import (
	"bytes"
	"regexp"
	"sync"
)

// scriptOpener matches a script's opening tag, whose attributes may hold a >, and the comments that may hide one.
var scriptOpener = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<!--.*?-->|<script\b(?:"[^"]*"|'[^']*'|[^>"'])*>`)
})

// scriptsOf returns the text of a Vue, Svelte or Astro file with all but its scripts blank, and their language.
func scriptsOf(text *lines) (*language, *lines) {
	src, code, ending := text.src, bytes.Clone(text.src), ".ts"
	blank(code)
	at := 0
	if end := afterFrontMatter(text); end > 1 {
		at = text.starts[end-2]
		copy(code[text.starts[1]:], src[text.starts[1]:at])
	}
	for m := scriptOpener().FindIndex(src[at:]); m != nil; m = scriptOpener().FindIndex(src[at:]) {
		tag := src[at+m[0] : at+m[1]]
		at += m[1]
		if tag[1] == '!' || bytes.HasSuffix(tag, []byte("/>")) {
			continue
		}
		script, _, _ := bytes.Cut(src[at:], []byte("</script"))
		if !holdsAny(tag, "json") {
			copy(code[at:], script)
		}
		if holdsAny(tag, "tsx", "jsx") {
			ending = ".tsx"
		}
		at += len(script)
	}
	return byFile()[ending], &lines{code, text.starts}
}
