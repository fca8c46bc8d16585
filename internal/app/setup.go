package app

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// Setup is all that the settings and the flags say about work in one folder.
type Setup struct {
	Dir       string
	Retrieval project.Retrieval
	Model     provider.Options
	Agent     AgentOptions
	Kept      map[string]string // what the session is to store; see [config.Values.Kept]
	Project   *project.Project  // that of Dir, if the front end has it open already
}

// NewSetup checks v, and turns it into the options of each part. Every front end comes through here.
// settings supplies the rest: profiles, keys, servers, skills and the web tools.
func NewSetup(dir string, v config.Values, settings *config.Settings) (s Setup, err error) {
	s = Setup{Dir: dir, Retrieval: project.NewRetrieval(v), Model: provider.NewOptions(v, settings), Kept: v.Kept()}
	if v.Retrieval != "off" {
		s.Retrieval.Mode, err = retrieve.ParseMode(v.Retrieval)
		if err != nil {
			return Setup{}, fmt.Errorf("unknown --retrieval %q: use hybrid, bm25, dense or off", v.Retrieval)
		}
	}
	mode, err := approve.ParseMode(cmp.Or(v.Permission, string(approve.Default)))
	if err != nil {
		return Setup{}, err
	}
	if v.Yes {
		mode = approve.Bypass
	}
	s.Agent = AgentOptions{
		Settings:       settings,
		Sandbox:        NewSandbox(v),
		CommandTimeout: v.CommandTimeout,
		Rules: Rules{
			MaxTurns:    v.MaxTurns,
			NoRetrieval: v.Retrieval == "off",
			Tests:       verify.Config{Skip: v.NoTest, Command: v.TestCommand, Timeout: v.TestTimeout, MaxIterations: v.MaxIterations},
			Safety:      Safety{Mode: mode, Tools: trimmed(v.Tools), Exclude: trimmed(v.ExcludeTools), NoTools: v.NoTools},
			Spending:    budget.Limits{MaxTokens: v.MaxTokens, MaxCost: v.MaxCost},
		},
	}
	if safety := &s.Agent.Rules.Safety; settings != nil { // no flag gives rules, and no session keeps them
		safety.Allow, safety.Deny, safety.Saved = settings.Allow, settings.Deny, settings.SavedRules()
	}
	return s, cmp.Or(s.Agent.Rules.Safety.Check(), s.Agent.Sandbox.Check())
}

func trimmed(names []string) (all []string) {
	for _, name := range names {
		all = append(all, strings.TrimSpace(name))
	}
	return all
}

// ResumedValues lays the settings that a journal holds over v, except for those given. Without a journal it returns v.
func ResumedValues(v config.Values, journal string, given config.Overrides) (config.Values, error) {
	if journal == "" {
		return v, nil
	}
	tree, err := session.Read(journal)
	if err != nil {
		return v, err
	}
	return v.Resume(SettingsOf(tree.Latest()), given), nil
}

// SettingsOf returns those that h last ran with.
func SettingsOf(h session.History) config.Session {
	header := h.Header()
	return config.Session{Model: header.Model, Thinking: header.Thinking, Kept: header.Settings}
}

// readOnlyKey is stored beside the kept settings.
const readOnlyKey = "read-only"

// MakeReadOnly has the agent answer questions and change nothing, and has its session record that.
func (s *Setup) MakeReadOnly() {
	s.Agent.Rules.ReadOnly, s.Kept[readOnlyKey] = true, "true"
}

// IsQuestion reports whether the last task of h was given to a read-only agent.
func IsQuestion(h session.History) bool {
	before := h[:len(h)-len(h.From(session.Task))]
	return before.Header().Settings[readOnlyKey] != ""
}
