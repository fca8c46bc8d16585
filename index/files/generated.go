package files

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const longLine = 500

// IsBundle reports a file that is both named and laid out as a minifier's output.
func IsBundle(file string, text []byte) bool {
	ending := path.Ext(file)
	stem := strings.TrimSuffix(file, ending)
	if ending != ".js" && ending != ".css" && ending != ".mjs" || !strings.HasSuffix(stem, ".min") && !strings.HasSuffix(stem, "-min") {
		return false
	}
	for line := range bytes.Lines(text) {
		if len(line) > longLine/2 {
			return true
		}
	}
	return false
}

// IsMinified reports a text whose lines are too long to have been typed, unless they are a few among indented code, as
// an embedded image or table is.
func IsMinified(text []byte) bool {
	if len(text) <= 4*longLine || len(text)/(bytes.Count(text, []byte{'\n'})+1) <= longLine {
		return false
	}
	long, indented := 0, 0
	for line := range bytes.Lines(text) {
		if len(line) > longLine {
			long++
		} else if (bytes.HasPrefix(line, []byte("  ")) || line[0] == '\t') && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("*")) {
			indented++
		}
	}
	return indented < 5*long
}

var (
	// warning is what only a generator writes.
	warning = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^@generated\b|^auto-?generated ?/?>|generated.*\bdo not (edit|modify|change)|\bdo not (edit|modify|change).*generated`)
	})
	// statement is a sentence that says the file is generated, and not one about something else that is.
	statement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((note|warning): )?(th(is|e) (\S+ )?(file|code|class|module|header) (is|was|has been) |this is an? |code |file )?` +
			`(auto-? ?|automatically |machine[- ])?@?generated( automatically| code| file)?( (by|from|with|using|via):? |[.!,]|$)`)
	})
	verb = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^.,;]* (is|are|when|if|will|must|can|may|should) `)
	})
)

// SaysGenerated reports whether the comments at the top of a file say that a program wrote it.
// A template says so of its output.
func SaysGenerated(file string, text []byte) bool {
	const headerBytes, maxCodeLines = 1024, 3 // such as a package clause
	header := bytes.ToLower(text[:min(len(text), headerBytes)])
	isTemplate := slices.Contains([]string{".tt", ".jinja", ".j2", ".tmpl", ".tpl", ".erb", ".mustache", ".hbs", ".in"}, path.Ext(file))
	if isTemplate || !bytes.Contains(header, []byte("generated")) {
		return false
	}
	codeLines, inSentence := 0, false
	for line := range strings.Lines(string(header)) {
		line = strings.TrimSpace(line)
		words := strings.TrimLeft(line, "/#*-<!;%= \t")
		if line != "" && !strings.ContainsAny(line[:1], "/#*-<;%") {
			if codeLines++; codeLines > maxCodeLines {
				break
			}
			inSentence = false
			continue
		}
		if strings.Contains(words, "generated") {
			if warning().MatchString(words) {
				return true
			}
			said := statement().FindString(words)
			if said != "" && !inSentence && (!strings.HasSuffix(said, " ") || !verb().MatchString(words[len(said):])) {
				return true
			}
		}
		// A line that ends in a small word runs on into the next.
		last := words[strings.LastIndexByte(words, ' ')+1:]
		inSentence = strings.Count(words, " ") > 2 && strings.Trim(last, "abcdefghijklmnopqrstuvwxyz,") == "" && !strings.Contains(words, "copyright")
	}
	return false
}
