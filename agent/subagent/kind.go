// Package subagent defines the kinds of subagent: those that are built in, and
// those that users write as Markdown files with front matter.
package subagent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/frontmatter"
	"github.com/lode/lode/tools"
)

// The budget of a kind that names none.
const defaultTurns, defaultTokens = 20, 200_000

const maxName, everyTool = 64, "*"

// Kind is a role that a subagent can be given.
type Kind struct {
	Name         string
	Description  string
	Instructions string
	Path         string // of its file; empty if it is built in
	MaxTurns     int    // requests
	MaxTokens    int    // in and out, over all requests

	// Each holds the names of tools or of their families.
	offered, altering, withheld []string
}

// Offers reports whether the kind gets a tool that its parent has.
func (k Kind) Offers(tool tools.Tool) bool { return names(k.offered, tool) && !names(k.withheld, tool) }

// Alters reports whether the kind may use a tool to change things.
func (k Kind) Alters(tool tools.Tool) bool {
	return !tool.ReadOnly && k.Offers(tool) && names(k.altering, tool)
}

func names(list []string, tool tools.Tool) bool {
	return slices.ContainsFunc(list, func(name string) bool {
		return name == everyTool || strings.EqualFold(name, tool.Name) || name == tool.Family || strings.HasPrefix(strings.ToLower(tool.Name), name+"__")
	})
}

// parse reads a definition. It is called name unless it says otherwise.
func parse(name string, doc frontmatter.Document) (k Kind, err error) {
	k = Kind{Name: strings.ToLower(cmp.Or(doc.Text("name"), name)), Description: strings.Join(strings.Fields(doc.Text("description")), " "), Instructions: doc.Body}
	switch {
	case k.Name == "" || len(k.Name) > maxName || strings.Trim(k.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return k, fmt.Errorf("its name must be up to %d letters, digits, - and _, and is %.80q", maxName, k.Name)
	case k.Description == "":
		return k, errors.New("its front matter needs a description, by which the model chooses it")
	case k.Instructions == "":
		return k, errors.New("it needs instructions below its front matter")
	}
	if k.MaxTurns, err = number(doc, "maxTurns", defaultTurns); err != nil {
		return k, err
	}
	if k.MaxTokens, err = number(doc, "maxTokens", defaultTokens); err != nil {
		return k, err
	}
	k.grant(doc)
	return k, nil
}

func number(doc frontmatter.Document, field string, otherwise int) (int, error) {
	if !doc.Has(field) {
		return otherwise, nil
	}
	n, err := strconv.Atoi(doc.Text(field))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s must be a whole number above 0, and is %.40q", field, doc.Text(field))
	}
	return n, nil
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
		if strings.HasPrefix(name, "mcp__") { // one tool may stand for all that servers have
			name = "mcp"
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
	}
	return strings.TrimSuffix(name, "__*"), narrowed
}
