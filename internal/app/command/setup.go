package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/text/amount"
)

func showSkills(_ context.Context, e *Env, _ string) error {
	library := app.OpenLibrary(e.settings())
	output := Output{Title: "Skills and templates", Columns: []string{"Command", "Kind", "From", "For"}}
	notices := library.Notices()
	for _, entry := range library.Commands() {
		if _, taken := Find(entry.Name); taken {
			notices = append(notices, fmt.Sprintf("/%s is lode's own command: rename %s to run it", entry.Name, entry.Path))
		} else {
			output.addRow("/"+entry.Name, string(entry.Kind), entry.Source, entry.Summary())
		}
	}
	output.Text = strings.Join(notices, "\n")
	return e.show(output)
}

func showServers(ctx context.Context, e *Env, _ string) error {
	var servers []app.ServerStatus
	if e.Conversation != nil {
		servers = e.Conversation.Servers(ctx)
	} else {
		servers = app.CheckServers(ctx, e.Dir, e.settings())
	}
	if len(servers) == 0 {
		return e.tell("No MCP server is in use. Add one to .mcp.json, or as [mcp.NAME] to %s, and /new starts it.",
			e.settings().UserFile)
	}
	output := Output{Title: "MCP servers", Columns: []string{"Server", "State", "Tools"}}
	for _, s := range servers {
		about := strings.Join(s.Tools, ", ")
		if s.Error != "" {
			about = s.Source + ": " + InChat(s.Error)
		}
		output.addRow(s.Name, string(s.State), about)
	}
	return e.show(output)
}

// showSettings has the flags that the chat was started with too.
func showSettings(_ context.Context, e *Env, _ string) error {
	settings := e.settings()
	if setup, err := e.Setup(); err == nil && setup.Agent.Settings != nil { // or else the problems below say why
		settings = setup.Agent.Settings
	}
	report := settings.Report()
	project := report.Project
	lines := []string{"Yours are in " + report.UserFile + ". A change counts from the next /new."}
	if project.File != "" {
		lines = append(lines, fmt.Sprintf("The project's are in %s (%s).", project.File, project.Trust))
	}
	for _, holding := range project.Files {
		if holding.Changed && project.Trust == config.Lapsed {
			lines = append(lines, holding.Path+" has changed since you trusted it.")
		}
	}
	lines = append(lines, report.Problems...)
	output := Output{Title: "Settings", Text: InChat(strings.Join(lines, "\n")), Columns: []string{"Setting", "Value", "From"}}
	places := strings.NewReplacer(report.UserFile+":", "yours, line ", project.Dir+"/.lode/config.toml:", "the project's, line ")
	for _, v := range report.Values {
		if v.Text != "" {
			output.addRow(v.Key, v.Text, places.Replace(v.Source))
		}
	}
	return e.show(output)
}

func examine(ctx context.Context, e *Env, _ string) error {
	var options doctor.Options
	if e.Conversation != nil {
		options.Flags = e.Conversation.ModelFlags()
	}
	report := doctor.Examine(ctx, e.Dir, options)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	output := Output{Title: amount.Of(report.Failures, "failure") + ", " + amount.Of(report.Warnings, "warning"), Graded: true}
	for _, f := range mergeFolders(report.Findings) {
		output.addRow(string(f.Status), f.Check, f.Detail)
		if f.Fix != "" {
			output.addRow("", "", "→ "+InChat(f.Fix))
		}
	}
	return e.show(output)
}

// mergeFolders makes one finding of the folders that are in order.
func mergeFolders(findings []doctor.Finding) (merged []doctor.Finding) {
	at := -1
	for _, f := range findings {
		purpose, _, _ := strings.Cut(f.Detail, ":")
		switch {
		case f.Check != "folders" || f.Status != doctor.OK:
			merged = append(merged, f)
		case at < 0:
			f.Detail = "can be written: " + purpose
			at, merged = len(merged), append(merged, f)
		default:
			merged[at].Detail += ", " + purpose
		}
	}
	return merged
}
