package verify

import (
	"regexp"
	"strings"
	"sync"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

var wording = sync.OnceValue(func() (w struct{ signal, admission, finding, question, request *regexp.Regexp }) {
	// The system prompt asks for these words, whatever the conversation's language.
	w.signal = regexp.MustCompile(`(?i)^\W*giving up\W*:\W*`)
	// A model that overlooks that mostly says so within its first two sentences.
	w.admission = regexp.MustCompile(`(?i)^(?:[^.!\n]*[.!\n]+)?[^.!\n"` + "`" + `]*?\bI(?: give up|(?: really)? (?:cannot|can't|could not|` +
		`couldn't|won't|don't know how to|wasn't able to)|(?:'m| am| was) (?:giving up|(?:unable|not able) to))\b ?(\w*(?: \w+)?)`)
	// What it could not see may be the very result of a look.
	w.finding = regexp.MustCompile(`(?i)^(?:find any|see|spot|detect|think|tell|say|be sure|rule|run|test|verify|confirm|change any|touch)`)
	w.question = regexp.MustCompile(`(?i)\?\s*$|^\W*(?:what|why|how|where|when|which|who|is|are|does|explain|describe|tell|show|list|` +
		`find|check|review|summari[sz]e|thanks|thank)\b`)
	w.request = regexp.MustCompile(`(?i)^\W*(?:can|could|would|will) you (?:please )?`)
	return w
})

// gaveUp stops a task whose model says that it has not done the work. No call tells that from the answer to a question.
func (t *Tests) gaveUp() error {
	task, w := t.task(), wording()
	last := task.Last(session.Reply)
	if last.Reply == nil || task[0].TaskTerms().ReadOnly {
		return nil
	}
	answer := strings.ReplaceAll(strings.TrimSpace(last.Reply.Text), "’", "'")
	mayAct := t.Mode() != approve.Plan && !IsQuestion(task[0].Asks())
	if !w.signal.MatchString(answer) && (!mayAct || !admits(answer) || len(t.Changes.Summary()) > 0) {
		return nil
	}
	reason := textfile.FirstLine(w.signal.ReplaceAllString(answer, ""))
	return event.GaveUp.Errorf("the model gave up: %s", textsize.Clip(reason, 200))
}

func admits(answer string) bool {
	match := wording().admission.FindStringSubmatch(answer)
	return match != nil && !wording().finding.MatchString(match[1])
}

// IsQuestion takes "can you fix it?" for the order that it is.
func IsQuestion(task string) bool {
	if polite := wording().request.FindString(task); polite != "" {
		task = strings.TrimRight(task[len(polite):], "? \n")
	}
	return wording().question.MatchString(task)
}
