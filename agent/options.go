package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// Options adjust [Open]. The zero value works with the user's model, and refuses
// all that needs approval.
type Options struct {
	Model   string // PROVIDER:NAME, as `lode models` lists them
	BaseURL string // another address for that model's provider

	Permission Permission
	// Approve decides on each action that Permission leaves open, while the task
	// waits. It should return when its context ends. If it is nil, they are refused.
	Approve func(context.Context, Approval) Decision
	// OnEvent gets one event at a time, from any goroutine, while the task waits. It may be nil.
	OnEvent func(Event)

	// TestCommand runs after the model has changed files, in the sandbox and without
	// approval. If neither it nor a setting names one, one is detected, which needs approval.
	TestCommand string
	NoTest      bool

	// The limits of each task. It can pass the last two by its last request.
	MaxTurns  int     // requests to the model
	MaxTokens int     // input and output
	MaxCost   float64 // in US dollars; the model's price must be known

	// Resume is the id of a session to take up, or the start of one. The session must belong
	// to the folder's project. It goes on in its own folder, and empty options are as it had them.
	Resume string
}

func (o Options) check() error {
	switch {
	case o.MaxTurns < 0 || o.MaxTokens < 0:
		return fmt.Errorf("MaxTurns (%d) and MaxTokens (%d) must not be negative", o.MaxTurns, o.MaxTokens)
	case o.MaxCost < 0 || math.IsNaN(o.MaxCost) || math.IsInf(o.MaxCost, 0):
		return fmt.Errorf("MaxCost must be a number of dollars, not %v", o.MaxCost)
	case o.TestCommand != "" && strings.TrimSpace(o.TestCommand) == "":
		return errors.New("TestCommand is blank: set NoTest to run none")
	case o.TestCommand != "" && o.NoTest:
		return errors.New("TestCommand and NoTest cannot be used together")
	case o.Permission != "":
		_, err := approve.ParseMode(string(o.Permission))
		return err
	}
	return nil
}

// setup is an [app.Launcher]. The options lie over the settings of a resumed session, and those over the folder's.
func (o Options) setup(dir, journal string, notify func(string)) (app.Setup, error) {
	given := config.Values{
		Model: o.Model, BaseURL: o.BaseURL, Permission: string(o.Permission), TestCommand: o.TestCommand, NoTest: o.NoTest,
		MaxTurns: o.MaxTurns, MaxTokens: o.MaxTokens, MaxCost: o.MaxCost,
	}.Overrides()
	settings := config.Load(dir, given)
	settings.Notify = notify
	if err := settings.Vet(func(string) bool { return true }, true); err != nil {
		return app.Setup{}, err
	}
	values, err := app.ResumedValues(settings.Values, journal, given)
	if err != nil {
		return app.Setup{}, err
	}
	if o.Permission == "" && values.Permission != string(ReadOnly) {
		values.Permission = string(Ask) // only the program may loosen it
	}
	setup, err := app.NewSetup(dir, values, settings)
	setup.Agent.Rules.Safety.Allow, setup.Agent.Rules.Safety.Saved = nil, config.SavedRules{} // they would loosen it too
	return setup, err
}
