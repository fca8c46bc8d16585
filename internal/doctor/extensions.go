package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/mcp"
)

// maxWarnings is how many files one check names.
const maxWarnings = 20

// checkSkills leaves untrusted folders to checkTrust.
func (x examination) checkSkills(context.Context) []Finding {
	library := app.OpenLibrary(x.settings)
	if len(library.Problems) > 0 {
		return warnings(library.Problems, "correct or remove it; `lode skills` lists the rest")
	}
	return found(pass("%d skills and templates can be used", len(library.Entries)))
}

func (x examination) checkSubagents(context.Context) []Finding {
	folders, _ := app.SubagentFolders(x.settings)
	kinds, problems := subagent.Load(folders...)
	if len(problems) > 0 {
		return warnings(problems, "correct or remove it")
	}
	return found(pass("%s can be read", amount.Of(len(kinds), "definition")))
}

// checkSubagentTools checks that the tools which subagents name exist, counting those of the servers.
func (x examination) checkSubagentTools(servers []app.ServerStatus) []Finding {
	var present []tools.Tool
	for _, s := range servers {
		for _, name := range s.Tools {
			present = append(present, tools.Tool{Name: name, Family: mcp.Family})
		}
	}
	folders, _ := app.SubagentFolders(x.settings)
	kinds, _ := subagent.Load(folders...)
	var problems []error
	for _, kind := range kinds {
		if err := kind.Check(present); err != nil {
			problems = append(problems, err)
		}
	}
	findings := warnings(problems, "use "+strings.Join(tools.Names(), ", ")+", skill, web_search, web_fetch, or mcp__SERVER__TOOL of a server that starts")
	for i := range findings {
		findings[i].Check = "subagents"
	}
	return findings
}

func warnings[E error](problems []E, fix string) (findings []Finding) {
	for i, problem := range problems {
		if i == maxWarnings {
			return append(findings, warn(fmt.Sprintf("and %d more", len(problems)-i), "mend those above to see them"))
		}
		findings = append(findings, warn(problem.Error(), fix))
	}
	return findings
}

func (x examination) checkServers(ctx context.Context) (findings []Finding) {
	servers := app.CheckServers(ctx, x.dir, x.settings)
	for _, s := range servers {
		switch s.State {
		case app.ServerReady:
			findings = append(findings, pass("%s offers %s", s.Name, amount.Of(len(s.Tools), "tool")))
		case app.ServerDisabled:
			findings = append(findings, pass("%s is turned off in %s", s.Name, s.Source))
		case app.ServerSignedOut:
			problem, fix, _ := strings.Cut(s.Error, ": run ")
			findings = append(findings, fail(s.Name+": "+problem, "run "+fix))
		case app.ServerUntrusted:
			findings = append(findings, warn(s.Name+" of "+s.Source+" was not started", x.settings.Project.Advice()))
		default:
			findings = append(findings, fail(s.Name+": "+s.Error, "correct or remove it at "+s.Source))
		}
	}
	if findings == nil {
		findings = found(pass("no servers are set up"))
	}
	return append(findings, x.checkSubagentTools(servers)...)
}

// checkWeb sends no search, as one may cost money.
func (x examination) checkWeb(context.Context) (findings []Finding) {
	offered, faults := app.WebTools(x.settings)
	for _, fault := range faults {
		findings = append(findings, fail(fault.Error(), "correct that, or set web_search to off; `lode config` shows the settings"))
	}
	var names []string
	for _, tool := range offered {
		names = append(names, tool.Name)
	}
	switch {
	case names != nil:
		return append(findings, pass("set up, but not tried: %s", strings.Join(names, ", ")))
	case findings == nil:
		return found(pass("the web tools are off"))
	}
	return findings
}
