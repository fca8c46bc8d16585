package agent

import (
	"embed"
	"strings"
	"sync"
	"text/template"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(promptFiles, "prompts/*.txt"))
})

// prompt fills in prompts/NAME.txt.
func prompt(name string, data any) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name+".txt", data); err != nil {
		panic(err) // the templates are part of the program
	}
	return strings.TrimSpace(text.String())
}
