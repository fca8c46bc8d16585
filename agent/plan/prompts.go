package plan

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/lode/lode/internal/text/defuse"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	// A plan's text must not pass for lode's, or end what is.
	return template.Must(template.New("").Funcs(template.FuncMap{"text": defuse.Tags}).ParseFS(promptFiles, "prompts/*.txt"))
})

// prompt fills in prompts/NAME.txt.
func prompt(name string, data any) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name+".txt", data); err != nil {
		panic(err) // the templates are part of the program
	}
	return strings.TrimSpace(text.String())
}
