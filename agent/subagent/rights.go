package subagent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/frontmatter"
	"github.com/lode/lode/tools"
)

const everyTool = "*"

// Choose gives the kind's share of its parent's tools, and the names of those with
// which it may change things. With readOnly there are none of the latter.
func (k Kind) Choose(parents []tools.Tool, readOnly bool) (chosen []tools.Tool, altering []string) {
	alters := func(tool tools.Tool) bool { return !readOnly && !tool.ReadOnly && names(k.altering, tool) }
	// Of the tools that can change things, only bash is of use to one that may not.
	gets := func(tool tools.Tool) bool {
		return names(k.offered, tool) && !names(k.withheld, tool) && (tool.ReadOnly || tool.Name == "bash" || alters(tool))
	}
	for _, tool := range parents {
		if tool.Narrow != nil {
			if tool = tool.Narrow(gets); len(tool.Behind) == 0 {
				continue
			}
		} else if !gets(tool) {
			continue
		}
		if chosen = append(chosen, tool); alters(tool) || tool.Narrow != nil && !tool.ReadOnly {
			altering = append(altering, tool.Name)
		}
	}
	return chosen, altering
}

// Check reports the tools that the definition names and that are neither lode's own nor among present.
func (k Kind) Check(present []tools.Tool) error {
	var unknown []string
	for _, name := range slices.Concat(k.offered, k.withheld) {
		named := func(tool tools.Tool) bool { return matches(name, tool) }
		found := slices.ContainsFunc(present, func(tool tools.Tool) bool { return named(tool) || slices.ContainsFunc(tool.Behind, named) })
		if !found && !isOwn(name) && !slices.Contains(unknown, name) {
			unknown = append(unknown, name)
		}
	}
	if unknown == nil {
		return nil
	}
	return fmt.Errorf("%s names tools that there are not: %.300s", k.Path, strings.Join(unknown, ", "))
}

func isOwn(name string) bool {
	return slices.Contains(append(tools.AllNames(), everyTool, "mcp_find"), name)
}

func names(list []string, tool tools.Tool) bool {
	return slices.ContainsFunc(list, func(name string) bool { return matches(name, tool) })
}

// matches takes SERVER and SERVER__TOOL, each with or without the family before it.
// A server that is called as one of lode's tools needs the family.
func matches(name string, tool tools.Tool) bool {
	full := strings.ToLower(tool.Name)
	if isOwn(name) || tool.Family == "" {
		return name == everyTool || name == full || name == tool.Family
	}
	full = strings.TrimPrefix(full, "_") + "__" // no name may begin with a digit
	name = strings.TrimPrefix(name, "_") + "__"
	return strings.HasPrefix(full, name) || strings.HasPrefix(tool.Family+"__"+full, name)
}

// grant errs towards less wherever a rule cannot be kept as it is written.
func (k *Kind) grant(doc frontmatter.Document) {
	k.offered = []string{"search"}
	if len(doc.List("tools")) == 0 {
		k.offered = append(k.offered, "read", "grep", "find")
	}
	for _, rule := range rules(doc, "tools") {
		name, narrowed := toolOf(rule)
		if k.offered = append(k.offered, name); !narrowed && doc.Text("permissionMode") != "plan" {
			k.altering = append(k.altering, name)
		}
	}
	for _, rule := range rules(doc, "disallowedTools") {
		name, _ := toolOf(rule)
		if server, _, wild := strings.Cut(name, "*"); wild && strings.HasPrefix(name, "mcp__") {
			name = server[:strings.LastIndex(server, "__")] // all that the pattern could mean
		}
		k.withheld = append(k.withheld, name)
	}
}

// rules splits a list of tools at commas and spaces, but not within parentheses.
func rules(doc frontmatter.Document, field string) []string {
	depth := 0
	return strings.FieldsFunc(strings.Join(doc.List(field), ","), func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth <= 0 && (r == ',' || r == ' ')
	})
}

// toolOf gives lode's name for the tool of a rule, which is narrowed if it is like Bash(git log:*).
func toolOf(rule string) (name string, narrowed bool) {
	name, _, narrowed = strings.Cut(strings.ToLower(rule), "(")
	switch name {
	case "glob", "ls":
		name = "find"
	case "multiedit":
		name = "edit"
	case "webfetch", "websearch":
		name = "web_" + strings.TrimPrefix(name, "web")
	case "mcp_call":
		name = "mcp"
	}
	return strings.TrimSuffix(strings.NewReplacer(".", "_", "/", "_", ":", "_").Replace(name), "__*"), narrowed
}
