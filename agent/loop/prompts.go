package loop

import (
	"cmp"
	"embed"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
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

func (a *Agent) systemPrompt() string {
	facts := struct {
		Pack, Search bool
		TestCommand  string
	}{
		Pack:   !a.config.NoRetrieval,
		Search: slices.ContainsFunc(a.tools, func(tool tools.Tool) bool { return tool.Name == "search" }),
	}
	name := "ask"
	if !a.config.ReadOnly {
		tests, _ := a.suite()
		name, facts.TestCommand = "run", tests.Command
	}
	role := cmp.Or(a.role, prompt(name, facts))
	if a.config.Instructions == "" {
		return role
	}
	return role + "\n\n" + prompt("instructions", a.config.Instructions)
}

// setup is the system prompt and the tools.
func (a *Agent) setup(more []tools.Tool) session.Header {
	header := session.Header{System: a.systemPrompt()}
	for _, tool := range slices.Concat(a.tools, more) {
		if tool.ReadOnly || !a.config.ReadOnly {
			header.Tools = append(header.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	return header
}

// noteSetup journals the model, the system prompt and the tools, where they are not the conversation's so far.
func (r *run) noteSetup() error {
	if err := r.noteModel(); err != nil {
		return err
	}
	was, is := r.journal.History().Header(), r.setup(r.task.Tools)
	if r.journal.History().SinceEdit() != nil { // the user has seen to it
		is.System = was.System
	}
	if was.System == is.System && reflect.DeepEqual(was.Tools, is.Tools) {
		return nil
	}
	return r.journal.Append(session.Entry{Kind: session.Setup, Header: &is})
}
