package chat

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/text/words"
)

// Command is a /command.
type Command struct {
	Name      string `json:"name"`                // without the slash
	Arguments string `json:"arguments,omitempty"` // a hint, such as [NAME]; empty if it takes none
	Summary   string `json:"summary"`

	when timing
	run  func(c *Chat, ctx context.Context, arguments string) error
	// check, if not nil, refuses arguments before they are shown or kept.
	check func(c *Chat, arguments string) error
	// offer, if not nil, lists all that its first argument may be, best first. The caller filters.
	offer func(*Chat, context.Context) []Choice
}

// timing says how a command stands to a running task.
type timing int

const (
	alone  timing = iota // it is refused beside one
	works                // as alone, and it is one
	looks                // it runs beside one
	atOnce               // it waits for nothing
)

func table() []Command {
	return []Command{
		{Name: "help", Summary: "List the commands", when: atOnce, run: (*Chat).help},
		{Name: "hotkeys", Summary: "List the keys", when: atOnce, run: request(Hotkeys)},
		{Name: "model", Arguments: "[NAME]", Summary: "Switch the model, or set one up", run: (*Chat).model, offer: (*Chat).modelChoices},
		{Name: "thinking", Arguments: "[LEVEL]", Summary: "Set how much the model thinks", run: (*Chat).thinking, offer: (*Chat).thinkingChoices},
		{Name: "login", Arguments: "[PROVIDER]", Summary: "Keep a provider's key", run: (*Chat).login, check: (*Chat).checkProvider, offer: (*Chat).loginChoices},
		{Name: "logout", Arguments: "[PROVIDER]", Summary: "Forget a provider's key", run: (*Chat).logout, check: (*Chat).checkProvider, offer: (*Chat).logoutChoices},
		{Name: "new", Summary: "Start a new session; also /clear", run: (*Chat).startAnew},
		{Name: "resume", Arguments: "[ID]", Summary: "Take up an earlier session", run: (*Chat).resume, offer: (*Chat).sessionChoices},
		{Name: "continue", Summary: "Go on with a task that was stopped", when: works, run: (*Chat).goOn},
		{Name: "session", Summary: "Show this session's tokens and cost", when: looks, run: (*Chat).showSession},
		{Name: "tree", Summary: "Go back to a message, or to another branch", run: (*Chat).tree},
		{Name: "compact", Arguments: "[DIRECTION]", Summary: "Replace the conversation with a summary", when: works, run: (*Chat).compact},
		{Name: "context", Summary: "Show what fills the window", when: looks, run: (*Chat).showContext},
		{Name: "search", Arguments: "QUERY", Summary: "Search the code, without the model", when: looks, run: (*Chat).search},
		{Name: "diff", Summary: "Show what the last task changed", when: looks, run: (*Chat).diff},
		{Name: "undo", Summary: "Take back what the last task changed", run: (*Chat).undo},
		{Name: "plan", Arguments: "[TASK]", Summary: "Draft a plan, or show the open one", when: works, run: (*Chat).draftPlan},
		{Name: "plans", Arguments: "[show|edit|run|cancel] [ID]", Summary: "Show, edit or run a saved plan", when: looks, run: (*Chat).plans, offer: (*Chat).planActions},
		{Name: "run", Arguments: "[ID]", Summary: "Carry out the plan, or go on where it stopped", when: works, run: (*Chat).runPlan, offer: (*Chat).runnablePlans},
		{Name: "cancel-plan", Summary: "Close the plan; what it has changed stays", run: (*Chat).cancelPlan},
		{Name: "permissions", Arguments: "[MODE]", Summary: "Choose what needs your approval", when: looks, run: (*Chat).permissions, offer: (*Chat).modeChoices},
		{Name: "memory", Arguments: "[add TEXT|forget|on|off]", Summary: "Show or change what lode remembers", when: looks, run: (*Chat).memory, offer: (*Chat).memoryActions},
		{Name: "subagents", Arguments: "[ID|stop]", Summary: "List the subagents, read one, or stop one", when: looks, run: (*Chat).subagents},
		{Name: "skills", Summary: "List the skills and templates", when: looks, run: (*Chat).skills},
		{Name: "mcp", Summary: "Show the MCP servers and their tools", when: looks, run: (*Chat).servers},
		{Name: "settings", Summary: "Show the settings, and where each comes from", when: looks, run: (*Chat).showSettings},
		{Name: "doctor", Summary: "Check the set-up", when: looks, run: (*Chat).doctor},
		{Name: "export", Arguments: "[FILE]", Summary: "Save the session as .html or .jsonl", when: looks, run: (*Chat).export},
		{Name: "copy", Summary: "Copy the last answer", when: looks, run: (*Chat).copyAnswer},
		{Name: "quit", Summary: "Leave; also /exit", when: atOnce, run: request(Quit)},
	}
}

func builtIn(name string) (Command, bool) {
	switch name = strings.ToLower(name); name {
	case "exit":
		name = "quit"
	case "clear":
		name = "new"
	}
	for _, command := range table() {
		if command.Name == name {
			return command, true
		}
	}
	return Command{}, false
}

// Commands lists lode's own, and then the user's templates and skills.
func (c *Chat) Commands() []Command {
	commands := slices.DeleteFunc(table(), func(command Command) bool { return !c.offers(command) })
	for _, e := range app.Commands(c.settings()) {
		if _, taken := builtIn(e.Name); !taken {
			commands = append(commands, Command{Name: e.Name, Arguments: cmp.Or(e.Hint, "[TEXT]"), Summary: e.Summary()})
		}
	}
	return commands
}

func request(action Action) func(*Chat, context.Context, string) error {
	return func(c *Chat, _ context.Context, _ string) error {
		c.out.put(Request{Action: action})
		return nil
	}
}

// unknown is the error for a /name that is no command, or nil if the text is a
// message, as with "/tmp is full". why is what the library has against it.
func (c *Chat) unknown(name, arguments string, why error) error {
	if _, err := os.Lstat("/" + name); err == nil {
		return nil
	}
	if why != nil && !strings.Contains(why.Error(), "`lode skills`") { // its file is broken, or not trusted
		return why
	}
	switch near := c.nearest(strings.ToLower(name), arguments == ""); {
	case near != "" && arguments != "":
		return fmt.Errorf("there is no /%s: did you mean /%s? To send it as a message, put `/%[1]s` in backticks", name, near)
	case near != "":
		return fmt.Errorf("there is no /%s: did you mean /%s?", name, near)
	case arguments == "":
		return fmt.Errorf("there is no /%s: /help lists the commands", name)
	}
	return nil
}

// nearest is the command that name is a slip for, if any. One that stands alone was surely meant as a command.
func (c *Chat) nearest(name string, alone bool) (near string) {
	least := 2
	if alone {
		if other, known := map[string]string{"config": "settings", "cost": "session", "status": "session", "rewind": "tree"}[name]; known {
			return other
		}
		least = min(len(name)/2, 2) + 1
	}
	for _, command := range c.Commands() {
		d := words.Distance(name, command.Name)
		if alone && strings.HasPrefix(command.Name, name) {
			d = min(d, least-1)
		}
		if d < least {
			near, least = command.Name, d
		}
	}
	return near
}
