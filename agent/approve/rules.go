package approve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/permission"
)

// Rules are the user's standing answers about commands. The zero value has none.
type Rules struct {
	Root        string // where commands run, without symbolic links
	Allow, Deny []string
	Saved       Store // more that allow; it may be nil
}

// Store keeps rules beyond a conversation.
type Store interface {
	List() ([]string, error)
	Add(rules ...string) error
}

// Span is how long the rules that a [Request] offers are to hold.
type Span string

// The spans.
const (
	ForChat    Span = "chat"
	ForProject Span = "project"
)

// ChatRules lists those that the user has accepted for this conversation.
func (g *Gate) ChatRules() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.accepted)
}

// DropRule takes one of the [Gate.ChatRules] back, and reports whether it was one.
func (g *Gate) DropRule(rule string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	had := slices.Contains(g.accepted, rule)
	g.accepted = slices.DeleteFunc(g.accepted, func(r string) bool { return r == rule })
	return had
}

// Restricts reports whether a deny rule bears on a request, which must then be decided even if it is routine.
func (g *Gate) Restricts(request Request) bool {
	_, sure := g.denied(request)
	return sure != permission.No
}

func (g *Gate) denied(request Request) (rule string, sure permission.Certainty) {
	if !request.Command && request.Effect != tools.Executes {
		return "", permission.No
	}
	return permission.Denied(request.Subject, g.Rules.Deny)
}

// Denial says why a deny rule refuses a command.
func Denial(rule string) string { return fmt.Sprintf("the deny rule `%s` forbids it", rule) }

// Doubt says why a command that may break a deny rule is refused where nobody can be asked.
func Doubt(rule string) string {
	return fmt.Sprintf("it may break the deny rule `%s`, and the user cannot be asked. If it does not, write it in plain words", rule)
}

// byRules gives the rules that allow a request, or else those to offer.
func (p *Policy) byRules(request Request) (used, offer []string) {
	rules := p.Gate.Rules
	if request.Effect != tools.Executes || !request.Repeatable() || request.MayBreak != "" || rules.Root == "" {
		return nil, nil
	}
	allow := slices.Concat(rules.Allow, p.Gate.ChatRules())
	if rules.Saved != nil {
		saved, err := rules.Saved.List()
		if err != nil {
			p.Notify("the saved rules do not apply: " + err.Error())
		}
		allow = append(allow, saved...)
	}
	if used = permission.Allowed(rules.Root, request.Subject, allow); used != nil {
		return used, nil
	}
	return nil, permission.Suggest(rules.Root, request.Subject, allow)
}

// keepRules carries out a decision's Keep, and makes the decision say what came of that.
func (p *Policy) keepRules(request Request, decision Decision) Decision {
	if decision.Keep == "" || !decision.Allowed || len(request.Rules) == 0 {
		decision.Keep = ""
		return decision
	}
	decision.Rule = strings.Join(request.Rules, ", ")
	if saved := p.Gate.Rules.Saved; decision.Keep == ForProject && saved != nil {
		err := saved.Add(request.Rules...)
		if err == nil {
			return decision
		}
		p.Notify("the rule holds only while this chat is open, as it could not be saved: " + err.Error())
	}
	p.Gate.mu.Lock()
	defer p.Gate.mu.Unlock()
	p.Gate.accepted = append(p.Gate.accepted, request.Rules...)
	decision.Keep = ForChat
	return decision
}
