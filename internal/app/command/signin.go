package command

import (
	"context"
	"errors"

	"github.com/lode/lode/internal/config"
)

// SignIn sets up a model for other processes, such as an editor's, which find it in the settings.
// It asks until that is done or the first question is dismissed. e needs only Dir, Ask and Show.
func SignIn(ctx context.Context, e *Env) error {
	const viaKey = "set up key"
	for {
		way, err := e.choose(ctx, "Which model should lode use by default?",
			Choice{Value: viaHosted, Label: "A hosted provider"},
			Choice{Value: viaOllama, Label: "A local model in Ollama"},
			Choice{Value: viaAddress, Label: "An OpenAI-compatible address"},
			Choice{Value: viaKey, Label: "The same as now, with a new key"})
		if err != nil {
			return err
		}
		if way == viaKey {
			err = replaceKey(ctx, e)
		} else {
			err = setUpDefault(ctx, e, way)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, ErrDismissed) {
			e.Fail(err)
		}
	}
}

func replaceKey(ctx context.Context, e *Env) error {
	name, err := e.choose(ctx, "Whose key?", loginChoices(ctx, e)...)
	if err != nil {
		return err
	}
	return askKey(ctx, e, name)
}

func setUpDefault(ctx context.Context, e *Env, way string) error {
	name, err := setUpModel(ctx, e, Answer{Value: way})
	if err != nil {
		return err
	}
	file, err := config.SaveModel(name)
	if err != nil {
		return err
	}
	return e.tell("%s is saved as the default in %s.", name, file)
}
