package app

import (
	"github.com/lode/lode/internal/codebase"
	"github.com/lode/lode/internal/tools"
)

// ToolsOf gives the tools what they search with.
func ToolsOf(p *codebase.Project) tools.Config {
	c := tools.Config{Root: p.Root, Index: p.Index, Searcher: p.Searcher}
	if p.Team != nil {
		c.Team = p.Team
	}
	return c
}
