package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// noReason is the value of a bare --deny.
const noReason = "no reason"

type sessionFlags struct {
	latest          bool
	id              string
	defers, approve bool
	canDefer        bool // the command has --defer-approvals
	deny            string

	goOn  bool // no task is given
	fresh bool
	like  string // the journal of the session whose settings a new one gets
}

func (f *agentFlags) addSessionFlags(cmd *cobra.Command) {
	f.addResumeFlags(cmd)
	f.addApprovalFlags(cmd)
}

func (f *agentFlags) addResumeFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.session.latest, "continue", "c", false, "take up the project's latest session")
	flags.StringVar(&f.session.id, "resume", "", "take up the session whose id begins with `ID`")
	flags.BoolVar(&f.NoSession, "no-session", false, "save no journal")
}

func (f *agentFlags) addApprovalFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.session.canDefer = true
	flags.BoolVar(&f.session.defers, "defer-approvals", false, "stop at the first approval, with exit code 3")
	flags.BoolVar(&f.session.approve, "approve", false, "allow what the session awaits approval of, and go on")
	flags.StringVar(&f.session.deny, "deny", "", "refuse it and go on; --deny=`REASON` tells the model why")
	flags.Lookup("deny").NoOptDefVal = noReason
}

func (f agentFlags) resumes() bool { return f.session.latest || f.safety.isGiven("resume") }

// decision is the answer to a deferred approval, if the flags give one.
func (f agentFlags) decision() *approve.Decision {
	switch {
	case f.session.approve:
		return &approve.Decision{Allowed: true}
	case f.session.deny == noReason:
		return &approve.Decision{}
	case f.safety.isGiven("deny"):
		return &approve.Decision{Reason: f.session.deny}
	}
	return nil
}

func (f agentFlags) defersApprovals() bool {
	return f.session.defers || f.decision() != nil && !f.safety.yes
}

func (f agentFlags) checkSessionFlags() error {
	switch decides := f.decision() != nil; {
	case f.session.latest && f.safety.isGiven("resume"):
		return usageErrorf("--continue and --resume cannot be used together")
	case f.NoSession && (f.resumes() || f.session.defers):
		return usageErrorf("--no-session cannot be used with --continue, --resume or --defer-approvals, which need a journal")
	case f.session.approve && f.safety.isGiven("deny"):
		return usageErrorf("--approve and --deny cannot be used together")
	case decides && !f.resumes() && f.Journal == "":
		return usageErrorf("--approve and --deny answer a session that awaits approval: name it with --resume ID")
	case decides && !f.session.goOn:
		return usageErrorf("--approve and --deny go on with the unfinished task, and take no new one; a reason is written --deny=REASON")
	}
	return nil
}

// applySession moves to the session that the flags or flags.Journal name, and
// gets its settings back. It returns the settings that the session is to keep.
func (c *cli) applySession(flags *agentFlags) (map[string]string, error) {
	if err := flags.checkSessionFlags(); err != nil {
		return nil, err
	}
	choices := app.Choices{Model: &flags.model, Agent: &flags.AgentOptions, Permission: &flags.safety.permission, Retrieval: &flags.retrieval}
	if like := flags.session.like; like != "" {
		if tree, err := session.Read(like); err != nil {
			c.notice("going on without the last session's settings: " + err.Error())
		} else {
			choices.Restore(tree.Latest().Header().Choice, flags.safety.isGiven)
		}
	}
	if !flags.resumes() && flags.Journal == "" {
		return choices.Settings(), nil
	}
	saved, err := c.chosenSession(*flags)
	if err != nil {
		return nil, err
	}
	history, err := app.Resumable(saved, c.dir)
	if err == nil && flags.resumes() && flags.decision() == nil {
		err = app.CheckPlan(history, flags.session.goOn, flags.Rules.ReadOnly)
	}
	if err == nil && flags.session.goOn {
		err = checkGoOn(history, *flags)
	}
	if err != nil {
		return nil, err
	}
	header := history.Header()
	if folders := config.Folders(c.dir); folders[len(folders)-1] != header.Root {
		c.notice("working in the session's own folder, " + header.Root)
		c.dir, c.settings = header.Root, config.Load(header.Root, nil) // for its profiles and keys
		c.settings.Notify = c.notice
	}
	flags.Journal = saved.Path
	choices.Restore(header.Choice, flags.safety.isGiven)
	return choices.Settings(), nil
}

func (c *cli) chosenSession(flags agentFlags) (session.Saved, error) {
	switch {
	case flags.Journal != "":
		return app.FindSession(strings.TrimSuffix(filepath.Base(flags.Journal), ".jsonl"))
	case flags.session.latest:
		return app.LatestSession(c.dir)
	}
	return app.FindSession(flags.session.id)
}

// checkGoOn refuses to go on without a task where there is nothing to go on with.
func checkGoOn(h session.History, flags agentFlags) error {
	id := h.Header().Session
	switch _, awaits := h.Awaited(); {
	case flags.decision() != nil && !awaits:
		return usageErrorf("session %s awaits no approval: leave out --approve and --deny", id)
	case !h.Unfinished() && len(h.Waiting()) == 0:
		return usageErrorf("session %s has no unfinished task: give it a new one", id)
	case app.IsQuestion(h) != flags.Rules.ReadOnly:
		return usageErrorf("session %s was left by another command: go on with `lode %s --resume %[1]s`, or give a new task", id, commandFor(app.IsQuestion(h)))
	}
	return nil
}

func commandFor(question bool) string {
	if question {
		return "ask"
	}
	return "run"
}
