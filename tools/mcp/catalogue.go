package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// maxName is the strictest provider's limit.
const maxName = 64

// entry is a server's tool, under the name that the model knows.
type entry struct {
	name   string
	server *server
	tool   *listing
	set    *Set
	grant  string // what "always" allows: the tool as it is defined now
}

// catalogue names each tool SERVER__TOOL, a form that none of lode's own has.
// Names that are too long or alike end in a checksum, whatever their order.
func catalogue(servers []*server) (entries []*entry) {
	uses := map[string]int{}
	for _, s := range servers {
		seen := map[string]bool{"": true}
		for _, tool := range s.listed() {
			if !seen[tool.name] {
				seen[tool.name] = true
				name := plainName(s.Name) + "__" + plainName(tool.name)
				if name[0] < 'A' { // a digit or a hyphen
					name = "_" + name
				}
				entries = append(entries, &entry{name: name, server: s, tool: tool})
				uses[name]++
			}
		}
	}
	for _, e := range entries {
		if len(e.name) > maxName || uses[e.name] > 1 {
			stem, salt := e.name[:min(len(e.name), maxName-9)], e.server.Name+"\x00"+e.tool.name
			for ; len(e.name) > maxName || uses[e.name] > 0; salt += "\x00" {
				sum := sha256.Sum256([]byte(salt))
				e.name = fmt.Sprintf("%s_%x", stem, sum[:4])
			}
			uses[e.name]++
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.name, b.name) })
	return entries
}

func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// prepare asks even for a tool that only reads, since its arguments leave this
// program, and that it only reads is the server's own claim.
func (e *entry) prepare(scope tools.Scope, arguments string) (tools.Action, error) {
	arguments, stray := scope.Secrets.RestoreJSON(arguments)
	if stray != "" {
		return tools.Action{}, fmt.Errorf("%s is a mask and not the secret itself, so nothing was sent. Do without the value, or ask the user", stray)
	}
	sent, err := e.check(arguments)
	if err != nil {
		return tools.Action{}, errors.New(fit(err.Error()+". It takes: "+string(e.tool.schema), scope.Tokens))
	}
	action := tools.Action{Effect: tools.Invokes, Subject: e.name + " " + string(sent), Grant: e.grant}
	if e.tool.readOnly {
		action.Effect = tools.Reaches
	}
	action.Run = func(ctx context.Context) (tools.Output, error) { return e.run(ctx, scope, sent) }
	return action, nil
}

// run ends its result with any change to the tools. That is how a model learns of one, and the journal has it.
func (e *entry) run(ctx context.Context, scope tools.Scope, arguments json.RawMessage) (tools.Output, error) {
	before := e.set.current()
	result, err := e.server.call(ctx, e.tool, arguments)
	if err != nil && ctx.Err() != nil {
		return tools.Output{}, ctx.Err()
	} else if err == nil && e.server.fault() == nil {
		_, _ = e.server.running(ctx) // the call may have changed the tools; the next one reports a failure
	}
	now := e.set.current()
	changes := now.changesSince(before)
	scope.Tokens = max(scope.Tokens-textsize.EstimateTokens(changes), scope.Tokens/2)

	answer := tools.Output{Status: tools.Failed}
	if err == nil {
		answer = output(result, scope)
		for _, token := range e.server.account.Secrets() { // unlike the server's other secrets, these can go nowhere
			scope.Secrets.Learn("credentials", token)
			answer.Text = strings.ReplaceAll(answer.Text, token, secret.Mask)
		}
		answer.Text = scope.Secrets.MaskGiven(answer.Text) + changes // a server may want its token back
		return answer, nil
	}
	text := fmt.Sprintf("Error from the MCP server %s: %s", plainName(e.server.Name), e.server.explain(err))
	if _, late := errors.AsType[timeoutError](err); late {
		answer.Status = tools.TimedOut
	} else if errors.Is(err, errChanged) && now.named(e.name) != nil {
		text += ". Call it again if it still suits. It is now " + now.find(e.name, scope.Tokens)
	}
	answer.Text = fit(text, scope.Tokens) + changes
	return answer, nil
}

// check gives the arguments as they are shown and sent. The server judges the rest of its schema.
func (e *entry) check(arguments string) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	var sent bytes.Buffer
	text := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if json.Unmarshal(text, &given) != nil || given == nil || json.Compact(&sent, text) != nil {
		return nil, fmt.Errorf("the arguments of %s are not one valid JSON object", e.name)
	}
	var schema struct{ Required []string }
	_ = json.Unmarshal(e.tool.schema, &schema) // a broken schema requires nothing
	for _, name := range schema.Required {
		if given[name] == nil {
			return nil, fmt.Errorf("%s needs the argument %q", e.name, name)
		}
	}
	return sent.Bytes(), nil
}
