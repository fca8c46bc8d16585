// Package task runs the agent from the command line: it holds the flags that such commands share,
// opens their conversation, and turns its end into an error with a hint.
package task

import (
	"cmp"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// noReason is the value of a bare --deny.
const noReason = "no reason"

// Options are the options, beside the settings, of a command that talks to a model.
type Options struct {
	*cli.Env
	ReadOnly  bool // it answers a question
	Drafts    bool // it drafts a plan, for which only a secret needs approval
	Remember  bool
	NoSession bool
	// Unattended keeps a task from asking questions, even on a terminal.
	Unattended bool

	Journal      string // of the session to take up, where the command and not a flag names it
	SettingsFrom string // the journal whose settings a new session starts with
	GoOn         bool   // no new task is given

	latest, defers, approve bool
	id, deny                string
}

// AddFlags gives cmd the flags of these settings, and those that choose its output.
func (o *Options) AddFlags(cmd *cobra.Command, keys ...string) {
	o.SettingFlags(cmd, keys...)
	o.ForceFlag(cmd)
	o.JSONFlag(cmd)
	cmd.Flags().BoolVarP(&o.Quiet, "quiet", "q", false, "print only the result, and no progress")
}

// RememberFlag adds --remember.
func (o *Options) RememberFlag(cmd *cobra.Command, byDefault bool) {
	const usage = "if a task goes well, keep the lasting preferences and decisions in your words"
	cmd.Flags().BoolVar(&o.Remember, "remember", byDefault, usage)
}

// ResumeFlags adds the flags that choose a session.
func (o *Options) ResumeFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&o.latest, "continue", "c", false, "take up the project's latest session")
	flags.StringVar(&o.id, "resume", "", "take up the session whose id begins with `ID`")
	flags.BoolVar(&o.NoSession, "no-session", false, "save no journal")
}

// ApprovalFlags adds the flags that defer an approval, and those that answer it later.
func (o *Options) ApprovalFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.defers, "defer-approvals", false, "stop at the first approval, with exit code 3")
	flags.BoolVar(&o.approve, "approve", false, "allow what the session awaits approval of, and go on")
	flags.StringVar(&o.deny, "deny", "", "refuse it and go on; --deny=`REASON` tells the model why")
	flags.Lookup("deny").NoOptDefVal = noReason
}

// Resumes reports whether a flag names a session.
func (o *Options) Resumes() bool { return o.latest || o.Given("resume") }

// Decision is the answer to a deferred approval, if the flags give one.
func (o *Options) Decision() *approve.Decision {
	switch {
	case o.approve:
		return &approve.Decision{Allowed: true}
	case o.deny == noReason:
		return &approve.Decision{}
	case o.Given("deny"):
		return &approve.Decision{Reason: o.deny}
	}
	return nil
}

func (o *Options) defersApprovals() bool { return o.defers || o.Decision() != nil && !o.Values.Yes }

// Check refuses flags that contradict each other.
func (o *Options) Check() error {
	v, decides := o.Flags, o.Decision() != nil
	switch {
	case o.Given("test-command") && strings.TrimSpace(v.TestCommand) == "":
		return cli.UsageErrorf("--test-command is empty: use --no-test to run none")
	case o.Given("test-command") && v.NoTest:
		return cli.UsageErrorf("--test-command and --no-test cannot be used together")
	case o.JSON && o.Quiet:
		return cli.UsageErrorf("--json and --quiet cannot be used together")
	case o.latest && o.Given("resume"):
		return cli.UsageErrorf("--continue and --resume cannot be used together")
	case o.NoSession && (o.Resumes() || o.defers):
		return cli.UsageErrorf("--no-session cannot be used with --continue, --resume or --defer-approvals, which need a journal")
	case o.approve && o.Given("deny"):
		return cli.UsageErrorf("--approve and --deny cannot be used together")
	case decides && !o.Resumes() && o.Journal == "":
		return cli.UsageErrorf("--approve and --deny answer a session that awaits approval: name it with --resume ID")
	case decides && !o.GoOn:
		return cli.UsageErrorf("--approve and --deny go on with the unfinished task, and take no new one; a reason is written --deny=REASON")
	}
	return nil
}

// NewSetup is [app.NewSetup], with what the other flags say.
func (o *Options) NewSetup(dir string, v config.Values, settings *config.Settings) (app.Setup, error) {
	setup, err := app.NewSetup(dir, v, settings)
	switch {
	case err != nil:
		return setup, cli.UsageError(err)
	case v.Yes && o.Given("permission") && v.Permission != string(approve.Bypass):
		return setup, cli.UsageErrorf("--yes means --permission bypass, and cannot be used with --permission %s", v.Permission)
	case len(v.Tools) == 0 && o.Given("tools"):
		return setup, cli.UsageErrorf("--tools is empty: use --no-tools to give the model none")
	case len(v.Tools) > 0 && v.NoTools:
		return setup, cli.UsageErrorf("--tools and --no-tools cannot be used together")
	}
	if o.ReadOnly {
		setup.MakeReadOnly()
	}
	setup.Retrieval.Force, setup.Retrieval.Notify, setup.Retrieval.Progress = o.Force, o.Notice, o.Status.Progress
	setup.Agent.Remember, setup.Agent.NoSession = o.Remember, o.NoSession
	return setup, nil
}

// LauncherFlags gives cmd the flags of a long-lived front end, which then works through [Options.Launch].
func (o *Options) LauncherFlags(cmd *cobra.Command) {
	o.SettingFlags(cmd, config.Keys()...)
	o.ForceFlag(cmd)
	o.RememberFlag(cmd, true)
	cmd.Annotations = map[string]string{cli.LoadsOwnSettings: "true"}
}

// Launch is an [app.Launcher] that lays the flags over the settings of each folder.
func (o *Options) Launch(dir, journal string, notify func(string)) (app.Setup, error) {
	settings, err := o.Load(dir, notify)
	if err := cmp.Or(err, o.Check()); err != nil {
		return app.Setup{}, err
	}
	given := maps.Clone(o.Overrides)
	if !given.Has("model") { // the session may have switched to another provider, whose key is not for that address
		delete(given, "base_url")
	}
	values, err := app.ResumedValues(settings.Values, journal, given)
	if err != nil {
		return app.Setup{}, err
	}
	return o.NewSetup(dir, values, settings)
}
