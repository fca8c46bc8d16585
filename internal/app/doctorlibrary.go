package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/mcp"
)

// maxWarnings is how many files one check names.
const maxWarnings = 20

// checkSkills leaves the folders that lack trust to the check of that.
func (x examination) checkSkills(context.Context) []doctor.Finding {
	library := OpenLibrary(x.settings)
	if len(library.Problems) > 0 {
		return warnings(library.Problems, "correct or remove it; `lode skills` lists the rest")
	}
	return found(doctor.Pass("%d skills and templates can be used", len(library.Entries)))
}

func (x examination) checkSubagents(context.Context) []doctor.Finding {
	folders, _ := subagentFolders(x.settings)
	kinds, problems := subagent.Load(folders...)
	if len(problems) > 0 {
		return warnings(problems, "correct or remove it")
	}
	return found(doctor.Pass("%s can be read", doctor.Count(len(kinds), "definition")))
}

// checkGrants holds the tools that definitions of subagents name against those of the servers.
func (x examination) checkGrants(servers []ServerStatus) []doctor.Finding {
	var present []tools.Tool
	for _, s := range servers {
		for _, name := range s.Tools {
			present = append(present, tools.Tool{Name: name, Family: mcp.Family})
		}
	}
	folders, _ := subagentFolders(x.settings)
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

func warnings[E error](problems []E, fix string) (findings []doctor.Finding) {
	for i, problem := range problems {
		if i == maxWarnings {
			return append(findings, doctor.Warn(fmt.Sprintf("and %d more", len(problems)-i), "mend those above to see them"))
		}
		findings = append(findings, doctor.Warn(problem.Error(), fix))
	}
	return findings
}
