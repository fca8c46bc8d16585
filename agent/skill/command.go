package skill

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maxExpansion = 4 << 20
	// commandTokens is what a /command brings of a skill. The model reads the rest through the tool.
	commandTokens = 2000
)

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\?\$(?:ARGUMENTS|[1-9])\b`) })
	// A quote counts only around a whole word, so that an apostrophe is none.
	argument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"(?:\s|$)|'([^']*)'(?:\s|$)|(\S+)`) })
)

// ParseCommand splits "/name arguments". A path such as /etc/hosts is no command.
func ParseCommand(text string) (name, arguments string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	return name, arguments, ok && isName(name)
}

// Command is what /name runs: a template, or else a skill.
func (l *Library) Command(name string) (Entry, bool) {
	if e, ok := l.find(Template, name); ok {
		return e, true
	}
	return l.find(Skill, name)
}

// Commands lists all that [Library.Command] finds, by name.
func (l *Library) Commands() []Entry {
	commands := slices.DeleteFunc(slices.Clone(l.Entries), func(e Entry) bool {
		winner, _ := l.Command(e.Name)
		return winner.Kind != e.Kind
	})
	slices.SortFunc(commands, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return commands
}

// Expand is the text with its arguments filled in. A skill takes only
// $ARGUMENTS, as $1 in a skill is most often part of a shell script.
func (e Entry) Expand(arguments string) (text string, err error) {
	if text = e.body; e.Kind == Skill {
		if text, err = e.open("", 0, commandTokens); err != nil {
			return "", err
		}
	}
	return e.fill(text, arguments)
}

func (e Entry) fill(text, arguments string) (string, error) {
	if len(arguments)*len(placeholder().FindAllStringIndex(text, -1)) > maxExpansion {
		return "", errors.New("with these arguments it would pass the limit of 4 MB: put them in a file, and name that")
	}
	var words [9]string
	for i, match := range argument().FindAllStringSubmatch(arguments, len(words)) {
		words[i] = match[1] + match[2] + match[3]
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case e.Kind == Skill && !strings.HasSuffix(found, "$ARGUMENTS"):
			return found
		case found[0] == '\\':
			return found[1:]
		case found == "$ARGUMENTS":
			return arguments
		}
		return words[found[1]-'1']
	}), nil
}
