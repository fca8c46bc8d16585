// Package prompt fills in the texts that lode gives a model. Each package embeds its own as templates.
//
// Its names may change in any release.
package prompt

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"unicode"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

// Load gives a function that fills in the template prompts/NAME.txt of files. They are parsed at the first call.
// A template can call text, which keeps what others wrote from passing for lode's words.
func Load(files fs.FS) func(name string, data any) string {
	templates := sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"text": defuse.Tags}).ParseFS(files, "prompts/*.txt"))
	})
	return func(name string, data any) string {
		var text strings.Builder
		if err := templates().ExecuteTemplate(&text, name+".txt", data); err != nil {
			panic(err) // the templates are part of the program
		}
		return strings.TrimSpace(text.String())
	}
}

// Paths lists as many changed files as fit in so many tokens, and says where the rest are.
func Paths(paths []string, tokens int) string {
	var list []string
	for i, path := range paths {
		if strings.ContainsFunc(path, func(r rune) bool { return !InPath(r) }) {
			path = defuse.Tags(strconv.Quote(path))
		}
		tokens -= textsize.EstimateTokens(path + ", ")
		if tokens < 0 {
			list = append(list, fmt.Sprintf("%d more (read the path %s)", len(paths)-i, session.StoredChanges))
			break
		}
		list = append(list, path)
	}
	return strings.Join(list, ", ")
}

// InPath reports whether r can be part of a path that needs no quotes.
func InPath(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./", r)
}
