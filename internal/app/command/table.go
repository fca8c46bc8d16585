// Package command has the slash commands of every client. A command is a row of [Table] and a function over an [Env],
// which the client supplies. What it shows and asks are structs, which the client paints.
package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/text/defuse"
)

// Command is all that there is to say of a slash command.
type Command struct {
	Name      string `json:"name"`                // without the slash
	Arguments string `json:"arguments,omitempty"` // a hint, such as [NAME]; empty if it takes none
	Summary   string `json:"summary"`
	Timing    Timing `json:"-"`

	alias      string
	group      group
	aside      bool // a side conversation has it too, as it reaches nothing beyond its own session
	needsModel bool // it is refused while the Env has no conversation
	run        func(ctx context.Context, e *Env, arguments string) error
	// check refuses arguments before they are shown or kept.
	check func(settings *config.Settings, arguments string) error
	// choices lists all that the first argument may be, best first.
	choices func(context.Context, *Env) []Choice
	// shell has the subcommands of lode that it stands for in advice, each with the arguments that this takes.
	shell map[string]string
	// editor offers it to editors, over the Agent Client Protocol.
	editor *editorForm
}

// Timing says how a command stands to a running task.
type Timing int

// The timings.
const (
	WhenIdle Timing = iota // it is refused while a task runs
	AsTask                 // it is refused too, and is a task itself
	Beside                 // it runs beside a task
	AtOnce                 // it waits for nothing, and cannot fail
)

// group is a section of /help.
type group int

const (
	groupCode group = iota + 1
	groupSession
	groupPlans
	groupModel
	groupAgent
	groupGeneral
	groupUser
)

// Table lists lode's own commands, in the order in which they are offered.
func Table() []Command {
	return []Command{{
		Name: "help", Summary: "List the commands",
		group: groupGeneral, Timing: AtOnce, aside: true, run: help,
	}, {
		Name: "hotkeys", Summary: "List the keys",
		group: groupGeneral, Timing: AtOnce, run: request(Hotkeys),
	}, {
		Name: "model", Arguments: "[NAME]", Summary: "Switch the model, or set one up",
		group: groupModel, aside: true, run: model, choices: modelChoices,
	}, {
		Name: "thinking", Arguments: "[LEVEL]", Summary: "Set how much the model thinks",
		group: groupModel, aside: true, needsModel: true, run: thinking, choices: thinkingChoices,
	}, {
		Name: "login", Arguments: "[PROVIDER]", Summary: "Keep a provider's key",
		group: groupModel, run: login, check: checkProvider, choices: loginChoices,
		shell: map[string]string{"login": ""},
	}, {
		Name: "logout", Arguments: "[PROVIDER]", Summary: "Forget a provider's key",
		group: groupModel, run: logout, check: checkProvider, choices: logoutChoices,
		shell: map[string]string{"logout": ""},
	}, {
		Name: "new", alias: "clear", Summary: "Start a new session; also /clear",
		group: groupSession, aside: true, run: newSession,
	}, {
		Name: "resume", Arguments: "[ID]", Summary: "Take up an earlier session",
		group: groupSession, run: resume, choices: sessionChoices,
	}, {
		Name: "continue", Summary: "Go on with a task that was stopped",
		group: groupSession, Timing: AsTask, aside: true, run: Continue,
		editor: &editorForm{place: 4, run: work(app.Continue())},
	}, {
		Name: "session", Summary: "Show this session's tokens and cost",
		group: groupSession, Timing: Beside, aside: true, needsModel: true, run: showSession,
	}, {
		Name: "tree", Summary: "Go back to a message, or to another branch",
		group: groupSession, needsModel: true, run: rewind,
	}, {
		Name: "compact", Arguments: "[DIRECTION]", Summary: "Replace the conversation with a summary",
		group: groupSession, Timing: AsTask, aside: true, needsModel: true, run: compactHistory,
		editor: &editorForm{
			place: 5, arguments: "what comes next (optional)", run: compactInEditor,
			summary: "Replace the conversation with a summary, to free the window",
		},
	}, {
		Name: "context", Summary: "Show what fills the window",
		group: groupSession, Timing: Beside, needsModel: true, run: showContext,
	}, {
		Name: "search", Arguments: "QUERY", Summary: "Search the code, without the model",
		group: groupCode, Timing: Beside, aside: true, run: search,
	}, {
		Name: "diff", Arguments: "[--stat]", Summary: "Show what the last task changed",
		group: groupCode, Timing: Beside, needsModel: true, run: showDiff(diffInChat),
		editor: &editorForm{place: 8, arguments: "--stat (optional)", run: showDiff(diffInEditor)},
	}, {
		Name: "undo", Summary: "Take back what the last task changed",
		group: groupCode, needsModel: true, run: undoTask(ShowUndone),
		editor: &editorForm{place: 6, run: undoTask(showUndoneInEditor)},
	}, {
		Name: "redo", Summary: "Bring back what the last undo took",
		group: groupCode, needsModel: true, run: redoTask(func(text string) Output { return Output{Text: text} }),
		editor: &editorForm{place: 7, run: redoTask(func(text string) Output { return Output{Markdown: defuse.Fenced(text)} })},
	}, {
		Name: "plan", Arguments: "[TASK]", Summary: "Draft a plan, or show the open one",
		group: groupPlans, Timing: AsTask, run: draftPlan,
		shell: map[string]string{"plan TASK": "TASK"},
		editor: &editorForm{
			place: 1, arguments: "the task", run: draftPlanInEditor,
			summary: "Draft a plan in milestones, without changing a file",
		},
	}, {
		Name: "plans", Arguments: "[show|edit|run|cancel] [ID]", Summary: "Show, edit or run a saved plan",
		group: groupPlans, Timing: Beside, run: plans, choices: planActions,
		shell: map[string]string{"plan list": "", "plan show": "show", "plan edit": "edit"},
	}, {
		Name: "run", Arguments: "[ID]", Summary: "Carry out the plan, or go on where it stopped",
		group: groupPlans, Timing: AsTask, run: runPlan, choices: runnablePlans,
		shell:  map[string]string{"plan run": ""},
		editor: &editorForm{place: 2, run: work(app.RunOpenPlan())},
	}, {
		Name: "cancel-plan", Summary: "Close the plan; what it has changed stays",
		group: groupPlans, needsModel: true, run: cancelPlanIfConfirmed,
		editor: &editorForm{place: 3, run: cancelPlan},
	}, {
		Name: "permissions", Arguments: "[MODE]", Summary: "Choose what needs your approval",
		group: groupAgent, Timing: Beside, run: permissions, choices: modeChoices,
	}, {
		Name: "rules", Arguments: "[remove RULE]", Summary: "List or remove the rules for commands",
		group: groupAgent, Timing: Beside, run: manageRules,
		shell:  map[string]string{"rules": ""},
		editor: &editorForm{place: 9, arguments: "remove RULE (optional)", run: manageRules},
	}, {
		Name: "memory", Arguments: "[add TEXT|forget|on|off]", Summary: "Show or change what lode remembers",
		group: groupAgent, Timing: Beside, run: manageMemory, choices: memoryActions,
	}, {
		Name: "subagents", Arguments: "[ID|stop]", Summary: "List the subagents, read one, or stop one",
		group: groupAgent, Timing: Beside, needsModel: true, run: subagents,
	}, {
		Name: "jobs", Arguments: "[ID|stop ID]", Summary: "List the background jobs, read one, or stop one",
		group: groupAgent, Timing: Beside, needsModel: true, run: manageJobs,
		editor: &editorForm{place: 10, arguments: "ID, or stop ID (optional)", run: manageJobsInEditor},
	}, {
		Name: "skills", Summary: "List the skills and templates",
		group: groupAgent, Timing: Beside, run: showSkills,
		shell: map[string]string{"skills": ""},
	}, {
		Name: "mcp", Summary: "Show the MCP servers and their tools",
		group: groupAgent, Timing: Beside, run: showServers,
	}, {
		Name: "settings", Summary: "Show the settings, and where each comes from",
		group: groupGeneral, Timing: Beside, run: showSettings,
		shell: map[string]string{"config": ""},
	}, {
		Name: "doctor", Summary: "Check the set-up",
		group: groupGeneral, Timing: Beside, run: examine,
		shell: map[string]string{"doctor": ""},
	}, {
		Name: "export", Arguments: "[FILE]", Summary: "Save the session as .html or .jsonl",
		group: groupSession, Timing: Beside, needsModel: true, run: export,
	}, {
		Name: "copy", Summary: "Copy the last answer",
		group: groupSession, Timing: Beside, aside: true, run: copyAnswer,
	}, {
		Name: "quit", alias: "exit", Summary: "Leave; also /exit",
		group: groupGeneral, Timing: AtOnce, run: request(Quit),
	}}
}

// Find looks up one of lode's own commands by its name or alias, in any case.
func Find(name string) (Command, bool) {
	name = strings.ToLower(name)
	for _, c := range Table() {
		if name != "" && (c.Name == name || c.alias == name) {
			return c, true
		}
	}
	return Command{}, false
}

// List has the commands of a chat, or of a side conversation: lode's own, and then the user's templates and skills.
func List(settings *config.Settings, aside bool) []Command {
	commands := slices.DeleteFunc(Table(), func(c Command) bool { return aside && !c.aside })
	for _, entry := range app.OpenLibrary(settings).Commands() {
		if _, taken := Find(entry.Name); !taken {
			commands = append(commands, Command{
				Name: entry.Name, Arguments: cmp.Or(entry.Hint, "[TEXT]"), Summary: entry.Summary(), group: groupUser,
			})
		}
	}
	return commands
}

// Check refuses a use of the command, before anything of it is shown or kept.
func (c Command) Check(e *Env, arguments string, hasImages bool) error {
	switch {
	case e.Aside && !c.aside:
		return fmt.Errorf("a side conversation only reads: give /%s in the main one", c.Name)
	case c.Arguments == "" && arguments != "":
		return fmt.Errorf("/%s takes no text: send that as a message of its own", c.Name)
	case hasImages:
		return fmt.Errorf("/%s takes no pasted image: save it, and name it as @FILE", c.Name)
	case c.check != nil:
		return c.check(e.settings(), arguments)
	}
	return nil
}

// Run runs one of lode's own commands, with arguments that have passed [Command.Check].
func (c Command) Run(ctx context.Context, e *Env, arguments string) error {
	if c.needsModel && e.Conversation == nil {
		return ErrNoModel
	}
	return c.run(ctx, e, arguments)
}

// Choices lists all that the command's first argument may be, best first.
func (c Command) Choices(ctx context.Context, e *Env) []Choice {
	if c.choices == nil {
		return nil
	}
	return c.choices(ctx, e)
}
