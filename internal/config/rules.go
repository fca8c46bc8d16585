package config

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// ruleList takes an array of rules for commands, or one text with commas. Package permission gives them their meaning.
func ruleList(value any) (rules []string, err error) {
	split := commaSeparated
	if _, isArray := value.([]any); isArray {
		split = func(rule string) []string { return []string{rule} }
	}
	if rules, err = splitList(value, split); err != nil {
		return nil, errors.New(`a list of commands, such as ["go test *"]`)
	}
	for i, rule := range rules {
		if fault := ruleFault(rule); fault != "" {
			return nil, fmt.Errorf(`a list of commands, such as ["go test *"], and number %d %s`, i+1, fault)
		}
		rules[i] = strings.Join(strings.Fields(rule), " ")
	}
	return rules, nil
}

func ruleFault(rule string) string {
	words := strings.Fields(rule)
	program := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	special := strings.IndexAny(rule, "|&;<>()$`'\"\\?[]{}~#")
	switch {
	case special >= 0:
		return fmt.Sprintf("has a %c: a rule is the plain words of one command", rule[special])
	case strings.ContainsFunc(rule, unicode.IsControl):
		return "has a control character"
	case program < 0 || strings.Contains(words[program], "*"):
		return "does not name its program in full"
	case slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.TrimSuffix(word, "*"), "*") }):
		return "has a * that does not end a word"
	}
	return ""
}

// gathered adds what a higher layer says of rules to what the lower ones said.
func gathered(lower, higher Value) Value {
	before, _ := lower.typed.([]string)
	rules := slices.Concat(before, Without(higher.typed.([]string), before...))
	return newValue(higher.Key, rules, higher.Layer, strings.TrimPrefix(lower.Source+", "+higher.Source, ", "))
}

// inheritDenials takes the deny rules of a file further up in the repository, whose other settings f replaces.
func (f *file) inheritDenials(outer file) {
	f.values = append(f.values, slices.DeleteFunc(outer.values, func(v Value) bool { return v.Key != "deny" })...)
	f.problems = append(f.problems, slices.DeleteFunc(outer.problems, func(p Problem) bool { return p.Key != "deny" })...)
}

// Rules gives those of the setting allow or deny, by where they are set.
func (r Resolved) Rules(key string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for _, v := range r.rules {
			if v.Key == key && !yield(v.Source, v.typed.([]string)) {
				return
			}
		}
	}
}

// SavedRules are the allow rules that the user has saved for one project. They are kept in the user's folder,
// where no command can write, and so need no trust and change none.
type SavedRules struct {
	store  store
	prefix string // of the names of the project's entries, each of which ends in a rule
}

// SavedRules are those of the repository, or outside one, of the folder.
func (s *Settings) SavedRules() SavedRules {
	if s.home == "" {
		return SavedRules{}
	}
	return SavedRules{store(filepath.Join(s.home, "rules.json")), s.folders[0] + "\x00"}
}

// List reads them anew, as another lode may have changed them.
func (r SavedRules) List() (rules []string, err error) {
	if r.store == "" {
		return nil, nil
	}
	entries, err := r.store.read()
	for name := range entries {
		if rule, ok := strings.CutPrefix(name, r.prefix); ok && ruleFault(rule) == "" {
			rules = append(rules, rule)
		}
	}
	slices.Sort(rules)
	return rules, err
}

// Add saves rules.
func (r SavedRules) Add(rules ...string) error {
	_, err := r.set("allow", rules...)
	return err
}

// Remove reports whether there was such a rule.
func (r SavedRules) Remove(rule string) (bool, error) { return r.set("", rule) }

func (r SavedRules) set(value string, rules ...string) (had bool, err error) {
	if r.store == "" {
		return false, errors.New("there is no folder to keep rules in")
	}
	entries := map[string]string{}
	for _, rule := range rules {
		entries[r.prefix+rule] = value
	}
	return r.store.set(entries)
}
