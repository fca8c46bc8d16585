package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/github"
	"github.com/lode/lode/tools"
)

//go:embed descriptions
var descriptions embed.FS

func describe(name string) string {
	text, err := descriptions.ReadFile("descriptions/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(text))
}

// offer is a tool as the client sees it, before it is known which root it will work in.
type offer struct {
	tools.Tool
	usesIndex bool
	everyRoot bool // unless the call names one
	// Of a tool that is not read-only, destructive says that it may do more than add.
	destructive, openWorld bool
	// run gives r's result, which shares a call's budget with the roots that it is among. Unless it uses
	// the index, it gives begin its action before that takes effect.
	run func(ctx context.Context, r *root, arguments string, among []*root, begin func(tools.Action)) (tools.Output, error)
}

func (o offer) definition() *mcp.Tool {
	const opening, root = `"properties":{`, `"root":{"type":"string","description":"Which project, if there are several"}`
	head, tail, _ := bytes.Cut(o.Parameters, []byte(`},"required"`))
	separator := ","
	if bytes.HasSuffix(head, []byte(opening)) {
		separator = ""
	}
	return &mcp.Tool{
		Name: o.Name, Description: o.Description, InputSchema: json.RawMessage(fmt.Appendf(nil, `%s%s%s},"required"%s`, head, separator, root, tail)),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: o.ReadOnly, IdempotentHint: o.ReadOnly, DestructiveHint: &o.destructive, OpenWorldHint: &o.openWorld},
	}
}

// optional lists the tools that have to be asked for.
func optional() (offers []offer) {
	for _, tool := range new(tools.Workspace).Tools() {
		o := offer{Tool: tool, destructive: !tool.ReadOnly, run: func(ctx context.Context, r *root, arguments string, _ []*root, begin func(tools.Action)) (tools.Output, error) {
			return r.toolbox.Call(ctx, tool.Name, arguments, resultTokens, begin)
		}}
		if tool.Name == "bash" { // the sandbox may be off
			o.Description, o.openWorld = o.Description+" "+describe("bash"), true
		}
		o.Description = strings.TrimSuffix(o.Description, " For a small change use edit.") // which may not be served
		// Only lode's own agent has a task that an edit can end.
		o.Parameters = bytes.Replace(o.Parameters, []byte(`,"final":{"type":"boolean"}`), nil, 1)
		if tool.Name != "search" {
			offers = append(offers, o)
		}
	}
	for i, tool := range github.Tools("") {
		offers = append(offers, offer{Tool: tool, openWorld: true, run: func(ctx context.Context, r *root, arguments string, _ []*root, begin func(tools.Action)) (tools.Output, error) {
			action, err := github.Tools(r.dir)[i].Prepare(tools.Scope{Tokens: resultTokens}, arguments)
			if err != nil {
				return tools.Output{}, err
			}
			begin(action)
			return action.Run(ctx)
		}})
	}
	return offers
}

func offered(names []string) ([]offer, error) {
	offers := lookups()
	all := slices.Concat(offers, optional())
	for _, name := range names {
		named := func(o offer) bool { return cmp.Or(o.Family, o.Name) == strings.TrimSpace(name) }
		if !slices.ContainsFunc(all, named) {
			var known []string
			for _, o := range optional() {
				known = append(known, cmp.Or(o.Family, o.Name))
			}
			return nil, fmt.Errorf("%w: --tools: there is no tool %q: it can add %s", config.ErrBadSetting, name, strings.Join(slices.Compact(known), ", "))
		}
		if !slices.ContainsFunc(offers, named) {
			offers = append(offers, slices.DeleteFunc(slices.Clone(all), func(o offer) bool { return !named(o) })...)
		}
	}
	return offers, nil
}
