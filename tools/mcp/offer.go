package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// Family is the name by which users choose or exclude these tools.
const Family = "mcp"

const (
	maxDirect      = 8    // tools that are offered each by itself
	maxDescription = 1024 // bytes, the strictest provider's limit
)

var (
	//go:embed descriptions/find.txt
	findDescription string
	//go:embed descriptions/call.txt
	callDescription string
)

// Tools is what to offer a model with a window of so many tokens: the servers'
// tools if they are few, small and plain, or else one that finds them and one
// that calls them. With readOnly, it leaves out those that may change something.
func (set *Set) Tools(window int, readOnly bool) []tools.Tool {
	all := toolset(slices.DeleteFunc(slices.Clone(set.entries), func(e *entry) bool { return readOnly && !e.tool.readOnly }))
	if direct, ok := all.direct(min(window/16, 4000)); ok {
		return direct
	}
	return all.findAndCall(window)
}

// toolset is the tools that one conversation may use.
type toolset []*entry

// findAndCall are the tool that finds those of the toolset, and the one that calls them.
func (all toolset) findAndCall(window int) []tools.Tool {
	type findArgs struct {
		Query string `json:"query"`
	}
	type callArgs struct {
		Tool      string `json:"tool"`
		Arguments string `json:"arguments,omitempty"`
	}
	description := textsize.Head(strings.TrimSpace(findDescription)+" "+all.overview(min(window/80, 250)), maxDescription)
	find := tools.Define("mcp_find", description, true, func(scope tools.Scope, args findArgs) (tools.Action, error) {
		return tools.Action{Effect: tools.Looks, Subject: args.Query, Run: func(context.Context) (tools.Output, error) {
			return tools.Output{Status: tools.OK, Text: all.find(args.Query, scope.Tokens)}, nil
		}}, nil
	})
	readOnly := !slices.ContainsFunc(all, func(e *entry) bool { return !e.tool.readOnly })
	call := tools.Define[callArgs]("mcp_call", strings.TrimSpace(callDescription), readOnly, nil)
	call.Prepare = all.prepareCall
	behind := make([]tools.Tool, len(all))
	for i, e := range all {
		behind[i] = e.bare()
	}
	both := []tools.Tool{find, call}
	for i := range both {
		both[i].Family, both[i].Behind = Family, behind
		both[i].Narrow = func(keep func(tools.Tool) bool) tools.Tool {
			return slices.DeleteFunc(slices.Clone(all), func(e *entry) bool { return !keep(e.bare()) }).findAndCall(window)[i]
		}
	}
	return both
}

// bare is the tool without what a model is told of it.
func (e *entry) bare() tools.Tool {
	return tools.Tool{Name: e.name, ReadOnly: e.tool.readOnly, Family: Family, Prepare: e.prepare}
}

func (all toolset) direct(tokens int) (offered []tools.Tool, ok bool) {
	if len(all) > maxDirect {
		return nil, false
	}
	for _, e := range all {
		schema, ok := portable(e.tool.schema)
		description := cmp.Or(defuse.Tags(e.tool.description), e.name)
		if tokens -= textsize.EstimateTokens(e.name + description + string(schema)); !ok || tokens < 0 || len(description) > maxDescription {
			return nil, false
		}
		tool := e.bare()
		tool.Description, tool.Parameters = description, schema
		offered = append(offered, tool)
	}
	return offered, true
}

// prepareCall takes the arguments as an object too, which is what many models send whatever they are told.
func (all toolset) prepareCall(scope tools.Scope, arguments string) (tools.Action, error) {
	var call map[string]json.RawMessage
	var name, inner string
	err := cmp.Or(json.Unmarshal([]byte(arguments), &call), json.Unmarshal(call["tool"], &name))
	if json.Unmarshal(call["arguments"], &inner) != nil {
		inner = string(call["arguments"])
	}
	delete(call, "tool")
	delete(call, "arguments")
	if err != nil || len(call) > 0 {
		return tools.Action{}, errors.New("call it as mcp_call{tool, arguments?}, with all of the tool's own arguments inside arguments")
	}
	if e := all.named(name); e != nil {
		return e.prepare(scope, inner)
	}
	return tools.Action{}, fmt.Errorf("%.80q is not the full name of a tool. Look for it with mcp_find", name)
}

// named also takes a name without its server's, if only one server has it.
func (all toolset) named(name string) *entry {
	var short []*entry
	for _, e := range all {
		if e.name == name {
			return e
		} else if e.tool.name == name {
			short = append(short, e)
		}
	}
	if len(short) != 1 {
		return nil
	}
	return short[0]
}
