package command

import (
	"context"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/config"
)

// SignIn is the chat's set-up for other processes, such as an editor's, which find the model in the settings.
// e needs only Dir, Ask and Show.
func SignIn(ctx context.Context, e *Env) error {
	const viaKey = "set up key"
	choices := func() []Choice {
		return append(ways(), Choice{Value: viaKey, Label: "The same as now, with a new key"})
	}
	alone := opener{e, func(ctx context.Context, name string) (provider.Model, error) {
		return provider.Open(ctx, provider.Options{Name: name, Settings: e.settings()})
	}}
	return askUntilDone(ctx, e, "Which model should lode use by default?", choices, func(answer Answer) error {
		if answer.Value == viaKey {
			return replaceKey(ctx, e)
		}
		m, err := alone.setUp(ctx, answer)
		if err != nil {
			return err
		}
		file, err := config.SaveModel(m.Name)
		if err != nil {
			return err
		}
		return e.tell("%s is saved as the default in %s.", m.Name, file)
	})
}

func replaceKey(ctx context.Context, e *Env) error {
	name, err := e.choose(ctx, "Whose key?", loginChoices(ctx, e)...)
	if err != nil {
		return err
	}
	return askKey(ctx, e, name)
}
