package compact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// detail is how many tokens a transcript gives to someone's words, and to a result. With none, a result has its preview.
type detail struct{ words, result int }

// fitTranscript tells of span in so many tokens, with as much detail as fits. If the
// least is too much, it tells of the first n entries.
func fitTranscript(span session.History, tokens int) (text string, n int) {
	var parts []string
	for _, d := range []detail{{tokens / 2, 1000}, {tokens / 3, 400}, {tokens / 4, 200}, {tokens / 4, 100}, {tokens / 8, 0}} {
		parts = transcribe(span, d)
		if text = strings.Join(parts, ""); textsize.EstimateTokens(text) <= tokens {
			return strings.TrimSpace(text), len(span)
		}
	}
	ends, size := append(cuts(span), len(span)), 0
	for _, end := range ends {
		if size += textsize.EstimateTokens(strings.Join(parts[n:end], "")); size > tokens && n > 0 && slices.ContainsFunc(span[:n], session.Entry.Answers) {
			break
		}
		n = end
	}
	return strings.TrimSpace(textsize.Start(strings.Join(parts[:n], ""), tokens)), n
}

// transcribe gives a text for each entry. Only the labels begin at the margin, so
// no content can pass for the user's words. Recalled facts are never among them.
func transcribe(span session.History, d detail) []string {
	parts := make([]string, len(span))
	add := func(i int, label, text string, tokens int) {
		if strings.TrimSpace(text) != "" {
			parts[i] += label + ":\n" + quote(text, tokens) + "\n"
		}
	}
	for i, e := range span {
		switch e.Kind {
		case session.Task, session.Steer:
			add(i, "USER", e.Text, d.words)
			if e.Terms != nil {
				add(i, briefLabel(*e.Terms), e.Terms.Brief, budget.MinShare)
			}
			add(i, "ATTACHED ("+e.Reference()+")", attached(e), max(d.result, budget.MinShare/2))
		case session.Agreed:
			add(i, "USER APPROVED THIS PLAN", e.Text, d.words)
		case session.Reply:
			add(i, "AGENT", e.Reply.Text, d.words)
			for _, call := range e.Reply.Calls {
				parts[i] += "AGENT CALLS " + defuse.Tags(textsize.Start(strings.Join(strings.Fields(call.Name+" "+call.Arguments), " "), max(d.result, budget.MinShare/4))) + "\n"
			}
		case session.Context, session.Result, session.Test:
			if e.Question != "" {
				add(i, "USER", e.Text, d.words)
				continue
			}
			text, tokens := e.Text, d.result
			if (d.result == 0 || e.Kind == session.Context && d.result < budget.MinShare*2) && snipGain(e) > 0 {
				text = strings.TrimSuffix(e.Snip().Text, e.Pointer()) // the label has the reference
			}
			label := map[session.Kind]string{session.Context: "RETRIEVED", session.Result: "RESULT", session.Test: "TESTS"}[e.Kind]
			if e.Kind == session.Test && text == "" {
				text = e.Status
			} else if e.Status != "" && e.Status != string(tools.OK) {
				label += ", " + e.Status
			}
			add(i, fmt.Sprintf("%s (%s)", label, e.Reference()), text, max(tokens, budget.MinShare/2))
		}
	}
	return parts
}

// briefLabel lends a brief none of lode's authority, as it may hold a template, an issue or a model's words.
func briefLabel(terms session.Terms) string {
	if terms.Strangers {
		return "STRANGERS"
	}
	return "BRIEF"
}

// attached is the files that came with a message, and those that it names.
func attached(e session.Entry) string {
	return strings.TrimSpace(session.WithFiles("", e.Files) + "\n" + e.Attached)
}

// tellTask gives each part of a task under its label, in about so many tokens.
func tellTask(e session.Entry, tokens int) string {
	terms := e.TaskTerms()
	parts := slices.DeleteFunc([][2]string{{"USER", e.Text}, {briefLabel(terms), terms.Brief}, {"ATTACHED", attached(e)}},
		func(part [2]string) bool { return strings.TrimSpace(part[1]) == "" })
	told := make([]string, len(parts))
	for i, part := range parts {
		told[i] = part[0] + ":\n" + quote(part[1], tokens/len(parts))
	}
	return strings.Join(told, "\n")
}

// quote sets text off from the margin, without its middle if it is longer than tokens.
func quote(text string, tokens int) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	if size := textsize.EstimateTokens(text); size > tokens {
		end := strings.ToValidUTF8(text[len(text)-len(text)*tokens/size/3:], "")
		text = textsize.Start(text, tokens*2/3) + "\n[part left out]\n…" + end
	}
	lines := strings.FieldsFunc(defuse.Tags(text), func(r rune) bool { return strings.ContainsRune("\n\r\v\f\u0085\u2028\u2029", r) })
	return "| " + strings.Join(lines, "\n| ")
}
