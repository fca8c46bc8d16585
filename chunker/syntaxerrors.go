package chunker

import (
	"bytes"
	"errors"
	"go/parser"
	"go/scanner"
	gotoken "go/token"
	"path"
	"slices"
	"strings"

	shell "mvdan.cc/sh/v3/syntax"
)

// SyntaxError is a place where a file is wrong in every version of its language.
type SyntaxError struct {
	Line    int // 1-based
	Message string
}

// checks has a language's own check, by name. The grammars cannot serve: they reject syntax that is newer
// than they are, and macros. So other languages are checked only for brackets that do not pair.
var checks = map[string]func(name string, src []byte) []SyntaxError{
	"go": goErrors, "python": pythonErrors, "bash": shellErrors,
	"json": jsonErrors, "data": jsonErrors, "jupyter": jsonErrors, "yaml": yamlErrors, "toml": tomlErrors, "xml": xmlErrors,
}

// SyntaxErrors lists errors of src, which is as for Parse. It may miss some. It reports false if it cannot judge
// the file.
func SyntaxErrors(file string, src []byte) ([]SyntaxError, bool) {
	lang, name := detect(file, src), strings.ToLower(file)
	switch {
	case len(src) > maxParsedBytes || slices.Contains([]string{".in", ".tmpl"}, path.Ext(name)):
		return nil, false
	case checks[lang.name] != nil:
		return checks[lang.name](name, src), true
	case lang.syntax == nil:
		return nil, false
	}
	return bracketErrors(lang, src)
}

func goErrors(_ string, src []byte) []SyntaxError {
	_, err := parser.ParseFile(gotoken.NewFileSet(), "", src, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	var found []SyntaxError
	for _, e := range list { // by offset, as //line comments change the numbers
		if !strings.HasSuffix(e.Msg, "must have no type parameters") { // a later Go may allow them
			found = append(found, SyntaxError{lineOf(src, e.Pos.Offset), e.Msg})
		}
	}
	return found
}

// shellErrors judges only scripts that say they are for Bash, as the other shells each have their own syntax.
func shellErrors(name string, src []byte) []SyntaxError {
	program := interpreter(src)
	if program != "#!bash" && program != "#!sh" && (program != "" || !strings.HasSuffix(name, ".sh")) {
		return nil
	}
	_, err := shell.NewParser().Parse(bytes.NewReader(src), "")
	failure, failed := errors.AsType[shell.ParseError](err)
	// The parser is stricter than Bash within expansions, which Bash reads only when it runs them.
	if !failed || !strings.Contains(failure.Text, "must end with") && !strings.Contains(failure.Text, "can only be used") &&
		!strings.HasPrefix(failure.Text, "reached EOF without") {
		return nil
	}
	return []SyntaxError{{int(failure.Pos.Line()), failure.Text}}
}

func lineOf(src []byte, offset int) int {
	return 1 + bytes.Count(src[:max(0, min(offset, len(src)-1))], []byte("\n"))
}
