package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// readMilestone words its error to follow "milestone N".
func readMilestone(lines []line) (m Milestone, err error) {
	title := lines[0].title()
	m.Title = cmp.Or(title[len(patterns().step.FindString(title)):], title)
	var work, items []string
	var check []line
	field := ""
	for _, l := range lines[1:] {
		switch {
		case l.field == "criteria" || l.field == "check":
			field, l.text = l.field, l.value
		case l.fenced || l.text == "":
		case l.field != "" || l.level > 0,
			field == "criteria" && !l.item && len(m.Criteria) > 0 && l.raw == strings.TrimSpace(l.raw),
			field == "check" && len(check) > 0 && !strings.HasPrefix(l.text, "`"):
			field = ""
		}
		switch {
		case field == "":
			if work = append(work, l.raw); l.item {
				items = append(items, l.text)
			}
		case l.text == "":
		case field == "criteria":
			m.Criteria = append(m.Criteria, l.text)
		default:
			check = append(check, l)
		}
	}
	if m.Work = strings.TrimSpace(strings.Join(work, "\n")); m.Criteria == nil {
		m.Criteria = items
	}
	if m.Criteria == nil {
		return m, errors.New(`has no acceptance criteria: list them under "Acceptance:"`)
	}
	m.Check, err = readCheck(check)
	return m, err
}

// readCheck joins the commands in lines so that all have to pass.
func readCheck(lines []line) (string, error) {
	var commands []string
	for _, l := range lines {
		switch {
		case l.fenced && !isFence(l.text):
			commands = append(commands, strings.TrimPrefix(l.text, "$ "))
		case l.fenced || saysNone(l.text):
		default:
			command, ok := inlineCommand(l.text)
			if !ok {
				return "", errors.New("has a check that is not one command: write Check: `COMMAND`, or Check: none")
			}
			commands = append(commands, command)
		}
	}
	var statements []string
	script := strings.Join(commands, "\n")
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "", fmt.Errorf("has a check that is not valid shell: %w", err)
	}
	for _, s := range file.Stmts {
		text := strings.TrimSuffix(script[s.Pos().Offset():s.End().Offset()], ";")
		switch {
		case len(commands) == 1:
			return script, nil
		case s.Background || strings.Contains(script, "<<"):
			return "set -e\n" + script, nil
		case strings.Contains(text, "||"):
			text = "{ " + text + "; }"
		}
		statements = append(statements, text)
	}
	return strings.Join(statements, " && "), nil
}

func saysNone(text string) bool {
	first, _, _ := strings.Cut(strings.ToLower(text), " ")
	first = strings.Trim(first, "`*_().,;:")
	return slices.Contains([]string{"none", "n/a", "no", "manual", "manually"}, first) || strings.Trim(text, "-–—") == ""
}

// inlineCommand is the command in backticks, or all of text unless it reads as prose.
func inlineCommand(text string) (string, bool) {
	if !strings.Contains(text, "`") {
		first, _, _ := strings.Cut(text, " ")
		prose := unicode.IsUpper([]rune(text)[0]) && !strings.ContainsAny(first, "=/") || strings.HasPrefix(text, "make sure") ||
			slices.Contains([]string{"run", "verify", "ensure", "check", "confirm", "the", "all"}, first)
		return text, !prose
	}
	text = text[strings.IndexByte(text, '`'):]
	ticks := text[:len(text)-len(strings.TrimLeft(text, "`"))]
	command, rest, closed := strings.Cut(text[len(ticks):], ticks)
	return strings.TrimSpace(command), closed && !strings.Contains(rest, "`")
}

func (m Milestone) equal(other Milestone) bool {
	return m.Title == other.Title && m.Work == other.Work && m.Check == other.Check && slices.Equal(m.Criteria, other.Criteria)
}
