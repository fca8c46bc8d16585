package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/text/amount"
)

// DefaultThinking names the thinking level that is left to the provider.
const DefaultThinking = "default"

// The answers that lead to setting up a model. No model's name has a space.
const (
	viaOllama  = "set up ollama"
	viaHosted  = "set up hosted"
	viaAddress = "set up address"
)

// Connect gives e a conversation if it has none, and has the user set up a model if that is what is missing.
func Connect(ctx context.Context, e *Env) error { return connect(ctx, e, Destination{}) }

func connect(ctx context.Context, e *Env, to Destination) error {
	if e.Conversation != nil {
		return nil
	}
	err := e.open(ctx, to)
	if errors.Is(err, provider.ErrNoModel) {
		return Welcome(ctx, e)
	}
	return NotOpened(err)
}

// NotOpened adds to the error of opening a first conversation what the user can do next. It keeps nil.
func NotOpened(err error) error {
	if err == nil {
		return nil
	}
	const advice = "The model is not open. A message tries again, /model chooses another, and /search works without one"
	return fmt.Errorf("%w\n%s", err, advice)
}

// Welcome walks a user who has no model through choosing one.
func Welcome(ctx context.Context, e *Env) error {
	err := pickModel(ctx, e, "No model is set up yet. Which should lode use?")
	if e.Conversation == nil && (errors.Is(err, ErrDismissed) || ctx.Err() != nil) {
		e.Show(Output{Text: "No model is set up. /model chooses one, and /search works without."})
	}
	return err
}

func model(ctx context.Context, e *Env, name string) error {
	if name == "" {
		return pickModel(ctx, e, "Which model?")
	}
	return switchModel(ctx, e, name)
}

func switchModel(ctx context.Context, e *Env, name string) error {
	_, err := inChat(e).use(ctx, name)
	return err
}

// opener opens the model that a user has chosen.
type opener struct {
	*Env
	open func(ctx context.Context, name string) (provider.Model, error)
}

// inChat moves the conversation to the model.
func inChat(e *Env) opener {
	return opener{e, func(ctx context.Context, name string) (provider.Model, error) {
		err := e.open(ctx, Destination{Model: name})
		return e.model(), err
	}}
}

func (o opener) use(ctx context.Context, name string) (provider.Model, error) {
	m, err := o.open(ctx, name)
	if err != nil {
		return m, err
	}
	return m, o.tell("Using %s, with a window of %s tokens (%s).", m.Name, amount.Grouped(m.Window), m.WindowSource.Phrase())
}

// setUp opens the model that answer leads to, and asks for its window if that is only assumed.
// The model stays in use whatever comes of that question.
func (o opener) setUp(ctx context.Context, answer Answer) (provider.Model, error) {
	name, err := setUpModel(ctx, o.Env, answer)
	if err != nil {
		return provider.Model{}, err
	}
	m, err := o.use(ctx, name)
	if err == nil && m.WindowSource == provider.Assumed && askWindow(ctx, o.Env, m) {
		if _, err := o.use(ctx, m.Name); err != nil {
			o.Fail(err)
		}
	}
	return m, err
}

// askWindow asks for the window of m, and saves the answer. It reports whether it did.
func askWindow(ctx context.Context, e *Env, m provider.Model) bool {
	for {
		title := "How many tokens does the window of " + m.Name + " hold? Such as 131072, or nothing to leave it assumed"
		text, err := e.line(ctx, "", Line, title)
		if err != nil {
			return false
		}
		window, err := provider.ParseWindow(text)
		if err != nil {
			e.Fail(err)
			continue
		}
		profile, name, _ := strings.Cut(m.Name, ":")
		if _, err = config.SaveWindow(profile, name, window); err != nil {
			e.Fail(err)
		}
		return err == nil
	}
}

// model is the zero Model while there is none.
func (e *Env) model() provider.Model {
	if e.Conversation == nil {
		return provider.Model{}
	}
	return e.Conversation.Model()
}

// modelChoices has the present model first.
func modelChoices(ctx context.Context, e *Env) (choices []Choice) {
	var models []provider.Listing
	if e.Conversation != nil {
		models, _ = e.Conversation.Models(ctx) // cut short, it still has some
	} else if setup, err := e.Setup(); err == nil { // or else the opening has said what is wrong
		models, _ = setup.Model.Ready(ctx)
	}
	present := e.model().Name
	for _, m := range models {
		at := len(choices)
		if m.Name == present {
			at = 0
		}
		choices = slices.Insert(choices, at, modelChoice(m, m.Name == present))
	}
	return choices
}

func modelChoice(m provider.Listing, current bool) Choice {
	facts := []string{amount.Grouped(m.Window) + " tokens"}
	if m.Assumed {
		facts[0] += " (assumed)"
	}
	if m.Price != nil && m.Price.Input+m.Price.Output > 0 {
		facts = append(facts, fmt.Sprintf("$%.3g in, $%.3g out", m.Price.Input, m.Price.Output))
	}
	if m.Vision {
		facts = append(facts, "sees")
	}
	if m.Thinking {
		facts = append(facts, "thinks")
	}
	return Choice{Value: m.Name, Label: m.Name, Detail: strings.Join(facts, ", "), Current: current}
}

// ways lead to a model that is not set up yet.
func ways() []Choice {
	return []Choice{
		{Value: viaOllama, Label: "A local model in Ollama", Detail: "free, and nothing leaves this machine"},
		{Value: viaHosted, Label: "A hosted provider", Detail: strings.Join(provider.Names(), ", ")},
		{Value: viaAddress, Label: "An OpenAI-compatible address", Detail: "llama.cpp, LM Studio, vLLM, a gateway"},
	}
}

// pickModel asks until a model is open, or the first question is dismissed.
func pickModel(ctx context.Context, e *Env, title string) error {
	choices := func() []Choice {
		ready, more := modelChoices(ctx, e), ways()
		if slices.ContainsFunc(ready, func(c Choice) bool { return strings.HasPrefix(c.Value, "ollama:") }) {
			more = more[1:]
		}
		return append(ready, more...)
	}
	err := askUntilDone(ctx, e, title, choices, func(answer Answer) error {
		_, err := inChat(e).setUp(ctx, answer)
		return err
	})
	if err != nil {
		return err
	}
	return offerAsDefault(ctx, e)
}

// askUntilDone asks for a model until follow succeeds with the answer, or the question is dismissed.
func askUntilDone(ctx context.Context, e *Env, title string, choices func() []Choice, follow func(Answer) error) error {
	for {
		answer, err := e.Ask(ctx, Question{Form: Choose, Title: title, Choices: choices(), Other: "A model's name, as PROVIDER:NAME"})
		if err != nil {
			return err
		}
		switch err := follow(answer); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, ErrDismissed): // a dismissal only goes back to the first question
			e.Fail(err)
		}
	}
}

// setUpModel gives the name of the model that answer leads to.
func setUpModel(ctx context.Context, e *Env, answer Answer) (string, error) {
	switch answer.Value {
	case viaOllama:
		return setUpOllama(ctx, e)
	case viaHosted:
		return setUpHosted(ctx, e)
	case viaAddress:
		return setUpAddress(ctx, e)
	case "":
		if name := strings.TrimSpace(answer.Text); strings.Contains(name, ":") {
			return name, nil
		}
		// The text may be a key, so it is not repeated.
		return "", errors.New("write a model as PROVIDER:NAME, such as ollama:qwen3:8b")
	}
	return answer.Value, nil
}

func setUpOllama(ctx context.Context, e *Env) (string, error) {
	ollama := findProvider(ctx, e, "ollama")
	if ollama.Ready {
		return askModel(ctx, e, "Which model of Ollama?", ollama)
	}
	if ollama.Unreachable {
		cause := ollama.Problem[strings.LastIndex(ollama.Problem, ": ")+2:] // what comes before repeats the address
		const advice = "Start it, or install it from https://ollama.com. Then run `ollama pull qwen3:8b`, and choose it again"
		return "", fmt.Errorf("cannot reach Ollama at %s: %s\n%s", ollama.BaseURL, cause, advice)
	}
	return "", fmt.Errorf("no model is ready in Ollama at %s: %s, and choose it again", ollama.BaseURL, ollama.Problem)
}

func setUpHosted(ctx context.Context, e *Env) (string, error) {
	hosted := slices.DeleteFunc(loginChoices(ctx, e), func(c Choice) bool {
		return !slices.Contains(provider.Names(), c.Value)
	})
	name, err := e.choose(ctx, "Which provider?", hosted...)
	if err == nil && findProvider(ctx, e, name).KeySource == "" {
		err = askKey(ctx, e, name)
	}
	if err != nil {
		return "", err
	}
	return askModel(ctx, e, "Which model of "+name+"?", findProvider(ctx, e, name))
}

// setUpAddress makes a profile of an address, so that it gets no other provider's key, and a session can be resumed.
func setUpAddress(ctx context.Context, e *Env) (string, error) {
	address, err := e.line(ctx, "", Line, "Its address, such as http://localhost:8080/v1 (kept as a profile in your settings)")
	if err != nil {
		return "", err
	}
	server, err := provider.NewServer(e.settings(), address)
	if err != nil {
		return "", err
	}
	answer, err := e.Ask(ctx, Question{Form: Secret, Title: "Its key, or nothing if it needs none"})
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(answer.Text)
	models, err := server.Models(ctx, key)
	if err != nil {
		return "", err
	}
	name, err := askModel(ctx, e, "Which model of this server?", provider.Offer{Name: server.Profile, Models: models})
	if err != nil {
		return "", err
	}
	return name, server.Keep(key)
}

func findProvider(ctx context.Context, e *Env, name string) provider.Offer {
	listings, _ := provider.List(ctx, e.settings()) // it fails only with ctx
	if i := slices.IndexFunc(listings, func(l provider.Offer) bool { return l.Name == name }); i >= 0 {
		return listings[i]
	}
	return provider.Offer{Name: name}
}

// askModel asks for one of a provider's models, with its default first.
func askModel(ctx context.Context, e *Env, title string, from provider.Offer) (string, error) {
	question := Question{Form: Choose, Title: title, Other: "Another model's name"}
	for _, m := range from.Models {
		at := len(question.Choices)
		if m.Default {
			at = 0
		}
		question.Choices = slices.Insert(question.Choices, at, modelChoice(m, false))
	}
	if question.Choices == nil {
		question = Question{Form: Line, Title: title + " It lists none, so type a name"}
	}
	for {
		answer, err := e.Ask(ctx, question)
		name := strings.TrimPrefix(cmp.Or(answer.Value, strings.TrimSpace(answer.Text)), from.Name+":")
		if err != nil || name != "" {
			return from.Name + ":" + name, err
		}
	}
}

// offerAsDefault never fails the choice of a model, which holds for this session in any case.
func offerAsDefault(ctx context.Context, e *Env) error {
	name, saved := e.model().Name, defaultModel(e)
	if name == saved {
		return nil
	}
	choices := []Choice{{Value: "yes", Label: "Yes, save it in my settings"}, {Value: "no", Label: "No, only here"}}
	if saved != "" { // a hasty Enter is not to replace a default
		slices.Reverse(choices)
	}
	if value, _ := e.choose(ctx, "Use "+name+" by default?", choices...); value != "yes" {
		return ctx.Err()
	}
	file, err := config.SaveModel(name)
	if err != nil {
		e.Fail(err)
		return nil
	}
	if other := defaultModel(e); other != name {
		return e.tell("Saved in %s, but %s goes first here: /settings says where that comes from.", file, other)
	}
	return e.tell("Saved in %s.", file)
}

func defaultModel(e *Env) string { return e.settings().Model }

func thinking(ctx context.Context, e *Env, given string) error {
	level, err := e.pick(ctx, given, "How much should the model think?", thinkingChoices(ctx, e))
	if err != nil {
		return err
	}
	if err := e.Conversation.SwitchThinking(ctx, strings.TrimPrefix(level, DefaultThinking)); err != nil {
		return err
	}
	return e.tell("Thinking: %s.", level)
}

func thinkingChoices(_ context.Context, e *Env) (choices []Choice) {
	present := cmp.Or(e.model().Thinking, DefaultThinking)
	for _, level := range append([]string{DefaultThinking}, provider.ThinkingLevels()...) {
		choices = append(choices, Choice{Value: level, Label: level, Current: level == present})
	}
	choices[0].Detail = "as the provider likes"
	return choices
}
