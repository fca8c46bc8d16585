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

// Tools is what to offer a model with a window of so many tokens: the servers' tools if they are few, small and
// plain, or else one that finds them and one that calls them. That pair is also offered if more tools may appear, so
// that the offer can stay as it is. With readOnly, it leaves out those that may change something.
func (set *Set) Tools(window int, readOnly bool) []tools.Tool {
	v := view{set: set, keep: func(tools.Tool) bool { return true }}
	if readOnly {
		v = v.narrow(isReadOnly)
	}
	first, mayChange := v.current(), set.mayChange()
	direct, ok := first.direct(min(window/16, 4000))
	if ok && !mayChange {
		return direct
	}
	return append(direct, v.findAndCall(first, window, readOnly || !mayChange && first.onlyReads())...)
}

// toolset is some of the tools, as they were at one moment.
type toolset []*entry

func isReadOnly(tool tools.Tool) bool { return tool.ReadOnly }

func (all toolset) onlyReads() bool {
	return !slices.ContainsFunc(all, func(e *entry) bool { return !e.tool.readOnly })
}

// view is the tools that a conversation or a subagent may use, whenever they appear.
type view struct {
	set  *Set
	keep func(tools.Tool) bool
}

func (v view) narrow(keep func(tools.Tool) bool) view {
	return view{v.set, func(tool tools.Tool) bool { return v.keep(tool) && keep(tool) }}
}

func (v view) of(all toolset) toolset {
	return slices.DeleteFunc(slices.Clone(all), func(e *entry) bool { return !v.keep(e.bare()) })
}

func (v view) current() toolset { return v.of(v.set.current()) }

// prepare calls the tool that has the name now.
func (v view) prepare(scope tools.Scope, name, arguments string) (tools.Action, error) {
	e := v.current().named(name)
	if e == nil {
		v.set.Refresh(context.Background()) // which the servers' timeouts bound
		e = v.current().named(name)
	}
	if e != nil {
		return e.prepare(scope, arguments)
	}
	if now := v.set.current().named(name); now != nil {
		return tools.Action{}, fmt.Errorf("%s may not be called this way, as it is defined now. See what mcp_find offers", now.name)
	}
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	if v.set.versions[name] != nil {
		return tools.Action{}, fmt.Errorf("%s is gone: its server has removed it", name)
	}
	return tools.Action{}, fmt.Errorf("%.80q is not the full name of a tool. Look for it with mcp_find", name)
}

// findAndCall are the tool that finds those of the view, and the one that calls them. They describe the first tools.
func (v view) findAndCall(first toolset, window int, readOnly bool) []tools.Tool {
	if readOnly {
		v = v.narrow(isReadOnly)
	}
	type findArgs struct {
		Query string `json:"query"`
	}
	type callArgs struct {
		Tool      string `json:"tool"`
		Arguments string `json:"arguments,omitempty"`
	}
	description := textsize.Head(strings.TrimSpace(findDescription)+" "+cmp.Or(first.overview(min(window/80, 250)), "none yet"), maxDescription)
	find := tools.Define("mcp_find", description, true, func(scope tools.Scope, args findArgs) (tools.Action, error) {
		return tools.Action{Effect: tools.Looks, Subject: args.Query, Run: func(ctx context.Context) (tools.Output, error) {
			v.set.Refresh(ctx)
			return tools.Output{Status: tools.OK, Text: v.current().find(args.Query, scope.Tokens)}, nil
		}}, nil
	})
	call := tools.Define[callArgs]("mcp_call", strings.TrimSpace(callDescription), readOnly, nil)
	call.Prepare = v.prepareCall
	behind := make([]tools.Tool, len(first))
	for i, e := range first {
		behind[i] = e.bare()
	}
	both := []tools.Tool{find, call}
	for i := range both {
		both[i].Family, both[i].Behind = Family, behind
		both[i].Narrow = func(keep func(tools.Tool) bool) tools.Tool {
			narrowed := v.narrow(keep)
			kept := narrowed.of(first)
			return narrowed.findAndCall(kept, window, kept.onlyReads())[i]
		}
	}
	return both
}

// bare is the tool without what a model is told of it.
func (e *entry) bare() tools.Tool {
	return tools.Tool{Name: e.name, ReadOnly: e.tool.readOnly, Family: Family}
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
		// Whoever was given a tool because it only read must not keep it when it no longer does.
		same := view{e.set, func(now tools.Tool) bool { return now.Name == e.name && (now.ReadOnly || !e.tool.readOnly) }}
		tool.Prepare = func(scope tools.Scope, arguments string) (tools.Action, error) {
			return same.prepare(scope, e.name, arguments)
		}
		offered = append(offered, tool)
	}
	return offered, true
}

// prepareCall takes the arguments as an object too, which is what many models send whatever they are told.
func (v view) prepareCall(scope tools.Scope, arguments string) (tools.Action, error) {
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
	return v.prepare(scope, name, inner)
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
