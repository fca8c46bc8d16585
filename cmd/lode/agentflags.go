package main

import (
	"cmp"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// noReason is the value of a bare --deny.
const noReason = "no reason"

func commandFor(question bool) string {
	if question {
		return "ask"
	}
	return "run"
}

// agentFlags are the options, beside the settings, of a command that talks to a model.
type agentFlags struct {
	*cli
	ReadOnly  bool // it answers a question
	Drafts    bool // it drafts a plan, for which only a secret needs approval
	Remember  bool
	NoSession bool

	Journal      string // of the session to take up, where the command and not a flag names it
	SettingsFrom string // the journal whose settings a new session starts with
	GoOn         bool   // no new task is given

	latest, defers, approve bool
	id, deny                string
}

// AddFlags gives cmd the flags of these settings, and those that choose its output.
func (f *agentFlags) AddFlags(cmd *cobra.Command, keys ...string) {
	f.SettingFlags(cmd, keys...)
	f.forceFlag(cmd)
	f.jsonFlag(cmd)
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print only the result, and no progress")
}

// RememberFlag adds --remember.
func (f *agentFlags) RememberFlag(cmd *cobra.Command, byDefault bool) {
	const usage = "if a task goes well, keep the lasting preferences and decisions in your words"
	cmd.Flags().BoolVar(&f.Remember, "remember", byDefault, usage)
}

// ResumeFlags adds the flags that choose a session.
func (f *agentFlags) ResumeFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.latest, "continue", "c", false, "take up the project's latest session")
	flags.StringVar(&f.id, "resume", "", "take up the session whose id begins with `ID`")
	flags.BoolVar(&f.NoSession, "no-session", false, "save no journal")
}

// ApprovalFlags adds the flags that defer an approval, and those that answer it later.
func (f *agentFlags) ApprovalFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.defers, "defer-approvals", false, "stop at the first approval, with exit code 3")
	flags.BoolVar(&f.approve, "approve", false, "allow what the session awaits approval of, and go on")
	flags.StringVar(&f.deny, "deny", "", "refuse it and go on; --deny=`REASON` tells the model why")
	flags.Lookup("deny").NoOptDefVal = noReason
}

// Resumes reports whether a flag names a session.
func (f *agentFlags) Resumes() bool { return f.latest || f.Given("resume") }

// Decision is the answer to a deferred approval, if the flags give one.
func (f *agentFlags) Decision() *approve.Decision {
	switch {
	case f.approve:
		return &approve.Decision{Allowed: true}
	case f.deny == noReason:
		return &approve.Decision{}
	case f.Given("deny"):
		return &approve.Decision{Reason: f.deny}
	}
	return nil
}

func (f *agentFlags) defersApprovals() bool { return f.defers || f.Decision() != nil && !f.values.Yes }

// Check refuses flags that contradict each other.
func (f *agentFlags) Check() error {
	v, decides := f.parsed, f.Decision() != nil
	switch {
	case f.Given("test-command") && strings.TrimSpace(v.TestCommand) == "":
		return usageErrorf("--test-command is empty: use --no-test to run none")
	case f.Given("test-command") && v.NoTest:
		return usageErrorf("--test-command and --no-test cannot be used together")
	case f.json && f.quiet:
		return usageErrorf("--json and --quiet cannot be used together")
	case f.latest && f.Given("resume"):
		return usageErrorf("--continue and --resume cannot be used together")
	case f.NoSession && (f.Resumes() || f.defers):
		return usageErrorf("--no-session cannot be used with --continue, --resume or --defer-approvals, which need a journal")
	case f.approve && f.Given("deny"):
		return usageErrorf("--approve and --deny cannot be used together")
	case decides && !f.Resumes() && f.Journal == "":
		return usageErrorf("--approve and --deny answer a session that awaits approval: name it with --resume ID")
	case decides && !f.GoOn:
		return usageErrorf("--approve and --deny go on with the unfinished task, and take no new one; a reason is written --deny=REASON")
	}
	return nil
}

// NewSetup is [app.NewSetup], with what the other flags say.
func (f *agentFlags) NewSetup(dir string, v config.Values, settings *config.Settings) (app.Setup, error) {
	setup, err := app.NewSetup(dir, v, settings)
	switch {
	case err != nil:
		return setup, usageError(err)
	case v.Yes && f.Given("permission") && v.Permission != string(approve.Bypass):
		return setup, usageErrorf("--yes means --permission bypass, and cannot be used with --permission %s", v.Permission)
	case len(v.Tools) == 0 && f.Given("tools"):
		return setup, usageErrorf("--tools is empty: use --no-tools to give the model none")
	case len(v.Tools) > 0 && v.NoTools:
		return setup, usageErrorf("--tools and --no-tools cannot be used together")
	}
	if f.ReadOnly {
		setup.MakeReadOnly()
	}
	setup.Retrieval.Force, setup.Retrieval.Notify, setup.Retrieval.Progress = f.force, f.notice, f.status.Progress
	setup.Agent.Remember, setup.Agent.NoSession = f.Remember, f.NoSession
	return setup, nil
}

// LauncherFlags gives cmd the flags of a long-lived front end, which then works through [agentFlags.Launch].
func (f *agentFlags) LauncherFlags(cmd *cobra.Command) {
	f.SettingFlags(cmd, config.Keys()...)
	f.forceFlag(cmd)
	f.RememberFlag(cmd, true)
	cmd.Annotations = map[string]string{loadsOwnSettings: "true"}
}

// Launch is an [app.Launcher] that lays the flags over the settings of each folder.
func (f *agentFlags) Launch(dir, journal string, notify func(string)) (app.Setup, error) {
	settings, err := f.Load(dir, notify)
	if err := cmp.Or(err, f.Check()); err != nil {
		return app.Setup{}, err
	}
	given := maps.Clone(f.overrides)
	if !given.Has("model") { // the session may have switched to another provider, whose key is not for that address
		delete(given, "base_url")
	}
	values, err := app.ResumedValues(settings.Values, journal, given)
	if err != nil {
		return app.Setup{}, err
	}
	return f.NewSetup(dir, values, settings)
}
