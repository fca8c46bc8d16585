package app

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

// RuleBook is the allow and deny rules in force, for the user to list and remove.
type RuleBook struct {
	Settings *config.Settings
	Gate     *approve.Gate // of the conversation; nil if there is none
}

// RuleListing is one rule.
type RuleListing struct {
	Kind   string `json:"kind"` // allow or deny
	Rule   string `json:"rule"`
	Source string `json:"source"` // "chat", "saved", or else file:line or a variable
}

// RuleTable lays rules out in columns.
func RuleTable(rules []RuleListing) string {
	if len(rules) == 0 {
		return "There are no rules. An approval offers one, or you can set allow and deny.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, r := range rules {
		fmt.Fprintf(table, "%s\t%s\t%s\n", r.Kind, term.CleanLine(r.Rule), term.CleanLine(r.Source))
	}
	table.Flush()
	return text.String()
}

// List has the deny rules first, as they win.
func (b RuleBook) List() ([]RuleListing, error) {
	all := []RuleListing{}
	add := func(kind, source string, rules []string) {
		for _, rule := range rules {
			all = append(all, RuleListing{kind, Secrets(b.Settings).Redact(rule), source})
		}
	}
	for _, kind := range []string{"deny", "allow"} {
		for source, rules := range b.Settings.Rules(kind) {
			add(kind, source, rules)
		}
	}
	saved, err := b.Settings.SavedRules().List()
	add("allow", "saved", saved)
	if b.Gate != nil {
		add("allow", "chat", b.Gate.ChatRules())
	}
	return all, err
}

// Remove takes back a rule that an approval gave. It edits no settings, and says where to if they hold the rule.
func (b RuleBook) Remove(rule string) error {
	rule = strings.Join(strings.Fields(rule), " ")
	dropped := b.Gate != nil && b.Gate.DropRule(rule)
	removed, err := b.Settings.SavedRules().Remove(rule)
	if err != nil {
		return err
	}
	left, err := b.List()
	if at := slices.IndexFunc(left, func(l RuleListing) bool { return l.Rule == rule }); at >= 0 {
		return fmt.Errorf("`%s` is set in %s: take it out there", rule, left[at].Source)
	} else if err == nil && !dropped && !removed {
		return fmt.Errorf("there is no rule %.100q", rule)
	}
	return err
}
