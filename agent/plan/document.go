package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/text/textfile"
)

// The limits of a plan's text.
const (
	MaxBytes      = 256 << 10
	maxMilestones = 100
)

// Document is one revision of a plan: its Markdown, and what lode reads in it.
type Document struct {
	Text       string      `json:"markdown"`
	Title      string      `json:"title"`
	Goal       string      `json:"goal"`
	Files      []string    `json:"files"`
	Risks      []string    `json:"risks"`
	Milestones []Milestone `json:"milestones"`
}

// Milestone is one step of a plan.
type Milestone struct {
	Title    string   `json:"title"`
	Work     string   `json:"work,omitempty"`
	Criteria []string `json:"criteria"`
	Check    string   `json:"check,omitempty"` // a shell command that exits 0 if the criteria are met
}

var patterns = sync.OnceValue(func() (p struct{ bullet, numbered, step, label *regexp.Regexp }) {
	p.bullet = regexp.MustCompile(`^([-*+•]|\d+[.)])\s+(\[[ xX]\]\s+)?`)
	p.numbered = regexp.MustCompile(`^\d+[.):]\s+`)
	p.step = regexp.MustCompile(`(?i)^(milestone|step|phase)\s*#?\d+\s*([-:.)–—]+\s*|$)`)
	p.label = regexp.MustCompile(`^[*_]*([A-Za-z ]+?)[*_]*\s*(:[*_]*\s*(.*)|$)`)
	return p
})

// fieldOf names the part of a plan that a label opens, or is "".
func fieldOf(label string) string {
	switch label = strings.ToLower(label); label {
	case "goal", "goals", "objective":
		return "goal"
	case "files", "files to change", "affected files":
		return "files"
	case "risks", "risk":
		return "risks"
	case "milestones", "steps":
		return "milestones"
	case "acceptance", "acceptance criteria", "criteria", "done when":
		return "criteria"
	case "check", "checks", "check command", "verify", "verification":
		return "check"
	}
	return ""
}

// line is a line of Markdown, taken apart.
type line struct {
	raw, text    string // text lacks the marks of a heading or a list
	level        int    // of a heading
	item, fenced bool
	field, value string // of a label
}

func readLines(text string) (lines []line) {
	fence := ""
	for raw := range strings.SplitSeq(text, "\n") {
		l := line{raw: raw, text: strings.TrimSpace(raw), fenced: true}
		switch {
		case fence != "":
			if strings.HasPrefix(l.text, fence) {
				fence = ""
			}
		case isFence(l.text):
			fence = l.text[:len(l.text)-len(strings.TrimLeft(l.text, "`~"))]
		default:
			l.fenced = false
			if rest := strings.TrimLeft(l.text, "#"); strings.HasPrefix(rest, " ") {
				l.level, l.text = len(l.text)-len(rest), strings.TrimSpace(rest)
			}
			mark := patterns().bullet.FindString(l.text)
			l.text, l.item = l.text[len(mark):], mark != "" && l.level == 0
			if match := patterns().label.FindStringSubmatch(l.text); match != nil {
				l.field, l.value = fieldOf(match[1]), match[3]
			}
		}
		lines = append(lines, l)
	}
	return lines
}

func isFence(text string) bool {
	return strings.HasPrefix(text, "~~~") || strings.HasPrefix(text, "```") && !strings.Contains(strings.TrimLeft(text, "`"), "`")
}

func (l line) title() string { return strings.TrimSpace(strings.ReplaceAll(l.text, "**", "")) }

// unwrap takes a plan out of the code fence that a model may put around it.
func unwrap(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	first := slices.IndexFunc(lines, func(l string) bool {
		return isFence(l) || strings.HasPrefix(l, "#") || readLines(l)[0].field != ""
	})
	if first >= 0 && isFence(lines[first]) && slices.Contains([]string{"", "markdown", "md"}, strings.Trim(lines[first], "`~ ")) {
		for last := len(lines) - 1; last > first; last-- {
			if !isFence(lines[last]) {
				continue
			}
			if inner := strings.Join(lines[first+1:last], "\n"); strings.Contains(strings.ToLower(inner), "milestone") {
				return strings.TrimSpace(inner)
			}
			break
		}
	}
	return strings.TrimSpace(text)
}

// Parse reads a plan. Labels may be headings, bold or plain, and milestones
// headings or a numbered list. The error lists all that is wrong.
func Parse(text string) (Document, error) {
	if len(text) > MaxBytes {
		return Document{}, fmt.Errorf("the plan is longer than the limit of %d KB", MaxBytes>>10)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if text = unwrap(text); unwrap(text) != text {
		return Document{}, errors.New("the plan is inside code fences: leave them out")
	}
	d := Document{Text: text + "\n", Files: []string{}, Risks: []string{}}
	var problems []error
	for i, lines := range d.split(readLines(d.Text)) {
		m, err := readMilestone(lines)
		if err != nil {
			problems = append(problems, fmt.Errorf("milestone %d %w", i+1, err))
		}
		d.Milestones = append(d.Milestones, m)
	}
	if d.Goal = cmp.Or(strings.TrimSpace(d.Goal), d.Title); d.Goal == "" {
		problems = append(problems, errors.New(`there is no goal: give it under "## Goal"`))
	}
	d.Title = cmp.Or(d.Title, textfile.FirstLine(d.Goal))
	switch n := len(d.Milestones); {
	case n == 0:
		problems = append(problems, errors.New(`there is no milestone: begin each with "## Milestone 1: TITLE"`))
	case n > maxMilestones:
		return Document{}, fmt.Errorf("there are %d milestones, and the limit is %d", n, maxMilestones)
	}
	return d, errors.Join(problems...)
}

// split fills in what precedes and follows the milestones, and returns the lines of each.
func (d *Document) split(lines []line) (milestones [][]line) {
	field, level := "", 0
	var head *line // of the milestone that is being read
	for _, l := range lines {
		switch {
		case l.opensMilestone(field == "milestones", level, head):
			milestones, head = append(milestones, []line{l}), &l
		case head != nil && !l.endsMilestone(*head):
			milestones[len(milestones)-1] = append(milestones[len(milestones)-1], l)
		case l.field != "" && (!l.item || field == "") || l.level > 0:
			field, level, head = l.field, l.level, nil
			if (field == "" || level == 1 && field != "goal" && field != "milestones") && d.Title+d.Goal == "" && milestones == nil {
				d.Title, field = l.title(), ""
			}
			d.add(field, l.value)
		case l.field == "milestones":
			field = l.field
		default:
			d.add(field, l.text)
		}
	}
	return milestones
}

// opensMilestone is given whether l lies under a "Milestones" label, that label's level, and the last milestone's head.
func (l line) opensMilestone(listed bool, level int, head *line) bool {
	step := patterns().step.FindString(l.title())
	switch {
	case l.fenced || l.field != "" && l.value == "":
		return false
	case strings.HasPrefix(strings.ToLower(step), "milestone"):
		return true
	case head != nil && (head.level != l.level || head.item != l.item):
		return false
	case l.level > 0:
		return step != "" || listed && l.level > level || patterns().numbered.MatchString(strings.TrimLeft(l.raw, "#* "))
	}
	return listed && l.field == "" && (step != "" || patterns().numbered.MatchString(strings.TrimLeft(l.raw, "*")))
}

func (l line) endsMilestone(head line) bool {
	switch l.field {
	case "criteria", "check":
		return l.level > 0 && l.level < head.level
	case "":
		return l.level > 0 && (l.level <= head.level || head.level == 0)
	}
	return l.level > 0 && l.level <= head.level || head.level == 0 && l.value == "" && !l.item
}

func (d *Document) add(field, text string) {
	switch {
	case text == "":
	case field == "goal":
		d.Goal += text + "\n"
	case field == "files":
		d.Files = append(d.Files, text)
	case field == "risks":
		d.Risks = append(d.Risks, text)
	}
}
