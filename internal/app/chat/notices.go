package chat

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// remarks are notices on the set-up. Each opening repeats them, and the user gets each once.
type remarks struct {
	said    map[string]bool
	holding bool // a conversation is opening, and they belong after its past
	held    []event.Event
}

func (c *Chat) remark(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addRemark(text)
}

// addRemark leaves out what each part of lode says of a lack of trust, for mentionTrust says it for all.
func (c *Chat) addRemark(text string) {
	if !strings.HasPrefix(text, "ignored ") || !strings.Contains(text, "`lode trust`") {
		c.sayOnce(text)
	}
}

func (c *Chat) sayOnce(text string) {
	r := &c.remarks
	if r.said[text] {
		return
	} else if r.said == nil {
		r.said = map[string]bool{}
	}
	r.said[text] = true
	if notice := (event.Notice{Text: inChat(text)}); r.holding {
		r.held = append(r.held, notice)
	} else {
		c.out.put(notice)
	}
}

func (c *Chat) holdRemarks() (release func()) {
	c.update(func() { c.remarks.holding = true })
	return func() {
		c.update(func() {
			c.out.put(c.remarks.held...)
			c.remarks.holding, c.remarks.held = false, nil
		})
	}
}

func (c *Chat) mentionTrust() {
	project := &c.settings().Project
	if covered := project.Covered(); covered != nil && project.Trust() != config.Trusted {
		text := fmt.Sprintf("ignored %s: %s, and /new takes it up", strings.Join(covered, ", "), project.Advice())
		c.update(func() { c.sayOnce(text) })
	}
}

var (
	commandLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:run )?`lode (login|logout|skills|doctor|plan edit|plan show|plan list|plan run|plan TASK|config)((?: [^` -][^` ]*)?)`")
	})
	flags = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("-m chooses", "/model chooses", "with -m", "with /model", "--thinking", "the thinking level")
	})
)

// inChat puts /commands in the place of the command line's in a piece of advice.
func inChat(text string) string {
	return commandLine().ReplaceAllStringFunc(flags().Replace(text), func(match string) string {
		parts := commandLine().FindStringSubmatch(match)
		name := strings.NewReplacer("plan list", "plans", "plan run", "run", "plan TASK", "plan TASK", "plan", "plans", "config", "settings").Replace(parts[1])
		if strings.HasPrefix(match, "run ") {
			return "use /" + name + parts[2]
		}
		return "/" + name + parts[2]
	})
}

func (c *Chat) fail(err error) {
	c.out.put(Output{Text: app.Secrets(c.settings()).Redact(inChat(err.Error())), Failed: true})
}

// tell shows plain words. Its error is nil, so that a command can end with it.
func (c *Chat) tell(format string, args ...any) error {
	return c.show(Output{Text: fmt.Sprintf(format, args...)})
}

func (c *Chat) show(output Output) error {
	c.out.put(output)
	return nil
}
