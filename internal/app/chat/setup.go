package chat

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/text/amount"
)

func (c *Chat) skills(context.Context, string) error {
	library := app.OpenLibrary(c.settings())
	output := Output{Title: "Skills and templates", Columns: []string{"Command", "Kind", "From", "For"}}
	notices := library.Notices()
	for _, e := range library.Commands() {
		if _, taken := builtIn(e.Name); taken {
			notices = append(notices, fmt.Sprintf("/%s is lode's own command: rename %s to run it", e.Name, e.Path))
			continue
		}
		output.Rows = append(output.Rows, []string{"/" + e.Name, string(e.Kind), e.Source, e.Summary()})
	}
	output.Text = strings.Join(notices, "\n")
	return c.show(output)
}

func (c *Chat) servers(ctx context.Context, _ string) error {
	var servers []app.ServerStatus
	if conversation := c.current(); conversation != nil {
		servers = conversation.Servers()
	} else {
		servers = app.CheckServers(ctx, c.State().Dir, c.settings())
	}
	if len(servers) == 0 {
		return c.tell("No MCP server is in use. Add one to .mcp.json, or as [mcp.NAME] to %s, and /new starts it.", c.settings().UserFile)
	}
	output := Output{Title: "MCP servers", Columns: []string{"Server", "State", "Tools"}}
	for _, s := range servers {
		about := strings.Join(s.Tools, ", ")
		if s.Error != "" {
			about = s.Source + ": " + inChat(s.Error)
		}
		output.Rows = append(output.Rows, []string{s.Name, string(s.State), about})
	}
	return c.show(output)
}

// showSettings has the flags that the chat was started with too.
func (c *Chat) showSettings(context.Context, string) error {
	settings := c.settings()
	if setup, err := c.launcher.Setup(c.launch("")); err == nil && setup.Agent.Settings != nil { // or else the problems below say why
		settings = setup.Agent.Settings
	}
	report := settings.Report()
	lines := []string{"Yours are in " + report.UserFile + ". A change counts from the next /new."}
	if project := report.Project; project.File != "" {
		lines = append(lines, fmt.Sprintf("The project's are in %s (%s).", project.File, project.Trust))
	}
	for _, holding := range report.Project.Holdings {
		if holding.Changed && report.Project.Trust == config.Lapsed {
			lines = append(lines, holding.Path+" has changed since you trusted it.")
		}
	}
	output := Output{Title: "Settings", Text: inChat(strings.Join(append(lines, report.Problems...), "\n")), Columns: []string{"Setting", "Value", "From"}}
	places := strings.NewReplacer(report.UserFile+":", "yours, line ", report.Project.Dir+"/.lode/config.toml:", "the project's, line ")
	for _, v := range report.Values {
		if v.Text != "" {
			output.Rows = append(output.Rows, []string{v.Key, v.Text, places.Replace(v.Source)})
		}
	}
	return c.show(output)
}

func (c *Chat) doctor(ctx context.Context, _ string) error {
	var options doctor.Options
	if conversation := c.current(); conversation != nil {
		options.Flags = conversation.ModelFlags()
	}
	report := doctor.Examine(ctx, c.State().Dir, options)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	output := Output{Title: amount.Of(report.Failures, "failure") + ", " + amount.Of(report.Warnings, "warning"), Graded: true}
	for _, f := range mergeFolders(report.Findings) {
		if output.Rows = append(output.Rows, []string{string(f.Status), f.Check, f.Detail}); f.Fix != "" {
			output.Rows = append(output.Rows, []string{"", "", "→ " + inChat(f.Fix)})
		}
	}
	return c.show(output)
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
