package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/text/amount"
)

const tryRequest = "`lode doctor --request` sends one small request to find out"

// modelCheck opens a model as a task would. Only the main one may be left unnamed.
func (x examination) modelCheck(choice string, main bool) func(context.Context) []Finding {
	return func(ctx context.Context) []Finding { return x.checkModel(ctx, choice, main) }
}

func (x examination) checkModel(ctx context.Context, choice string, main bool) []Finding {
	const another = "correct the model or its base URL; `lode models` lists those that are ready"
	options := provider.Options{Name: choice, Thinking: x.settings.Thinking, Window: x.settings.Window, Settings: x.settings}
	options.ReadOnly = true
	if main {
		options.BaseURL = x.settings.BaseURL
	}
	probe, err := provider.Locate(ctx, options)
	if errors.Is(err, provider.ErrNoModel) {
		return found(fail("none is set up, so only searching works", "start Ollama and run `ollama pull qwen3:8b`, or run `lode login PROVIDER`"))
	} else if err != nil {
		return found(failed(err, another))
	}
	options.Name = probe.Name
	model, err := provider.Open(ctx, options)
	if err != nil {
		return found(failed(err, probe.Remedy(err)))
	}
	reached := pass("%s answers at %s, with a window of %d tokens (%s)", model.Name, probe.Host, model.Window, model.WindowSource.Phrase())
	var tools Finding
	if x.Request && x.settings.Problems == nil { // a faulty setting may have been meant to restrain it
		if tools, err = tryTools(ctx, model); err != nil {
			return found(fail(model.Name+": "+err.Error(), probe.Remedy(err)))
		}
	} else if flaw := checkListed(ctx, probe); flaw.Status == Failure {
		return found(flaw)
	} else {
		tools, reached = x.knownTools(probe), cmp.Or(flaw, reached)
	}
	if reached.Status == OK && model.Window < 8000 {
		reached = warn(reached.Detail, "real tasks need 8000: raise window, or choose a model that has that many")
	}
	if reached.Status == OK && model.WindowSource == provider.Assumed {
		reached = warn(reached.Detail, "its server names none: set window, or give the model one in a profile")
	}
	tools.Check = "tools"
	return found(reached, tools)
}

// checkListed asks the server for its models. It returns the zero value if the model is among them.
func checkListed(ctx context.Context, probe provider.Probe) Finding {
	if probe.Ollama { // opening the model has asked
		return Finding{}
	}
	names, err := probe.Offered(ctx)
	full, name := probe.Name, probe.Model
	failure, answered := errors.AsType[*llm.Error](err)
	// A server need have no list, and a key may be allowed to chat but not to see it.
	unlisted := []int{http.StatusOK, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	switch {
	case answered && slices.Contains(unlisted, failure.Status):
		return warn(fmt.Sprintf("%s: there is no list of models: %v", full, err), tryRequest+" whether it works")
	case err != nil:
		return fail(full+": "+err.Error(), probe.Remedy(err))
	case !slices.ContainsFunc(names, func(id string) bool { return id == name || strings.HasPrefix(id, name+"-20") }):
		detail := fmt.Sprintf("%s answers, but %q is not among its %s", probe.Host, name, amount.Of(len(names), "model"))
		if names != nil {
			detail += ", such as " + strings.Join(names[:min(len(names), 3)], ", ")
		}
		return warn(detail, "check the name. Some servers take any: "+tryRequest)
	}
	return Finding{}
}

func (x examination) knownTools(probe provider.Probe) Finding {
	switch full := probe.Name; {
	case x.Request:
		return skip("no request was sent to "+full, "correct the settings first")
	case probe.Ollama:
		return pass("%s can call tools, says Ollama", full)
	default:
		return skip("only a request shows whether "+full+" can call tools", tryRequest)
	}
}

func tryTools(ctx context.Context, model provider.Model) (Finding, error) {
	request := llm.Request{
		System:   "You are being tested. Answer with a tool call alone.",
		Tools:    []llm.Tool{{Name: "echo", Description: "Repeat a word.", Parameters: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`)}},
		Messages: []llm.Message{{Role: llm.User, Text: `Call echo with the word "ready".`}},
	}
	// Without the chain's retries, a failure is told at once.
	reply, err := model.Model.(*llm.Chain).Links[0].Model.Chat(ctx, request, func(llm.Delta) {})
	if err != nil && !errors.Is(err, llm.ErrBadCall) {
		return Finding{}, err
	}
	if len(reply.Calls) == 0 {
		_, reply.Calls = llm.RecoverCalls(reply.Text, request.Tools)
	}
	if err != nil || len(reply.Calls) == 0 || reply.Calls[0].Name != "echo" || !json.Valid([]byte(reply.Calls[0].Arguments)) {
		return fail(model.Name+" was asked to call a tool, and made no sound call", "choose a model that is trained for tools, and turn tool calls on in its server"), nil
	}
	return pass("%s called a tool when asked, for %d tokens", model.Name, reply.Usage.Input+reply.Usage.Output), nil
}
