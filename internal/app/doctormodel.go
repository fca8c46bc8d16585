package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/doctor"
)

const tryRequest = "`lode doctor --request` sends one small request to find out"

// modelCheck opens a model as a task would. Only the main one may be left unnamed.
func (x examination) modelCheck(choice string, main bool) func(context.Context) []doctor.Finding {
	return func(ctx context.Context) []doctor.Finding { return x.checkModel(ctx, choice, main) }
}

func (x examination) checkModel(ctx context.Context, choice string, main bool) []doctor.Finding {
	const another = "correct the model or its base URL; `lode models` lists those that are ready"
	options := ModelOptions{Name: choice, Thinking: x.settings.Text("thinking"), Settings: x.settings}
	options.Window, _ = strconv.Atoi(x.settings.Text("window")) // 0 if it is not set
	if main {
		options.BaseURL = x.settings.Text("base_url")
	}
	var err error
	if choice == "" {
		options.Name, _, err = pickModel(ctx, x.settings, options.BaseURL)
	}
	if errors.Is(err, ErrNoModel) {
		return found(doctor.Fail("none is set up, so only searching works", "start Ollama and run `ollama pull qwen3:8b`, or run `lode login PROVIDER`"))
	} else if err != nil {
		return found(failed(err, another))
	}
	e, name, err := resolve(ctx, x.settings, options.Name, options.BaseURL)
	if err != nil {
		return found(failed(err, another))
	}
	options.Name = e.name + ":" + name
	model, err := OpenModel(ctx, options)
	if err != nil {
		return found(failed(err, e.remedy(err)))
	}
	reached := doctor.Pass("%s answers at %s, with a window of %d tokens", model.Name, e.base.Host, model.Window)
	var tools doctor.Finding
	if x.Request && x.settings.Problems == nil { // a faulty setting may have been meant to restrain it
		if tools, err = tryTools(ctx, model); err != nil {
			return found(doctor.Fail(model.Name+": "+err.Error(), e.remedy(err)))
		}
	} else if flaw := e.checkListed(ctx, name); flaw.Status == doctor.Failure {
		return found(flaw)
	} else if tools = x.knownTools(e, name); flaw.Status != "" {
		reached = flaw
	}
	if reached.Status == doctor.OK && model.Window < 8000 {
		reached = doctor.Warn(reached.Detail, "real tasks need 8000: raise window, or choose a model that has that many")
	}
	tools.Check = "tools"
	return found(reached, tools)
}

// checkListed asks the server for its models. It returns the zero value if name is among them.
func (e endpoint) checkListed(ctx context.Context, name string) doctor.Finding {
	var names []string
	var err error
	switch e.format {
	case ollamaFormat: // opening the model has asked
		return doctor.Finding{}
	case anthropicFormat:
		names, err = llm.Anthropic{BaseURL: e.base, Key: e.key}.Models(ctx)
	default:
		names, err = llm.OpenAI{BaseURL: e.base, Key: e.key}.Models(ctx)
	}
	full := e.name + ":" + name
	failure, answered := errors.AsType[*llm.Error](err)
	// A server need have no list, and a key may be allowed to chat but not to see it.
	unlisted := []int{http.StatusOK, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	switch {
	case answered && slices.Contains(unlisted, failure.Status):
		return doctor.Warn(fmt.Sprintf("%s: there is no list of models: %v", full, err), tryRequest+" whether it works")
	case err != nil:
		return doctor.Fail(full+": "+err.Error(), e.remedy(err))
	case !slices.ContainsFunc(names, func(id string) bool { return id == name || strings.HasPrefix(id, name+"-20") }):
		detail := fmt.Sprintf("%s answers, but %q is not among its %s", e.base.Host, name, doctor.Count(len(names), "model"))
		if names != nil {
			detail += ", such as " + strings.Join(names[:min(len(names), 3)], ", ")
		}
		return doctor.Warn(detail, "check the name. Some servers take any: "+tryRequest)
	}
	return doctor.Finding{}
}

func (e endpoint) remedy(err error) string {
	failure, answered := errors.AsType[*llm.Error](err)
	refused := answered && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden || strings.Contains(failure.Message, "API key"))
	switch {
	case refused && e.keySource != "":
		return "replace the key that comes from " + e.keySource
	case refused:
		return fmt.Sprintf("run `lode login %s`, or for a base URL set %s", e.name, anyKeyVariable)
	case errors.Is(err, llm.ErrUnknownModel):
		return "correct the model's name; `lode models` lists those that lode knows"
	case errors.Is(err, llm.ErrRateLimited):
		return "wait, check the account's quota, or name a fallback"
	case answered:
		return "check the base URL and the model, and that the server is healthy"
	case e.format == ollamaFormat:
		return "start it with `ollama serve`, or correct OLLAMA_HOST or the base URL"
	}
	return "check that the server runs at that address, and any proxy or firewall on the way"
}

func (x examination) knownTools(e endpoint, name string) doctor.Finding {
	switch full := e.name + ":" + name; {
	case x.Request:
		return doctor.Skip("no request was sent to "+full, "correct the settings first")
	case e.format == ollamaFormat:
		return doctor.Pass("%s can call tools, says Ollama", full)
	default:
		return doctor.Skip("only a request shows whether "+full+" can call tools", tryRequest)
	}
}

func tryTools(ctx context.Context, model Model) (doctor.Finding, error) {
	request := llm.Request{
		System:   "You are being tested. Answer with a tool call alone.",
		Tools:    []llm.Tool{{Name: "echo", Description: "Repeat a word.", Parameters: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`)}},
		Messages: []llm.Message{{Role: llm.User, Text: `Call echo with the word "ready".`}},
	}
	// Without the chain's retries, a failure is told at once.
	reply, err := model.Model.(*llm.Chain).Links[0].Model.Chat(ctx, request, func(llm.Delta) {})
	if err != nil && !errors.Is(err, llm.ErrBadCall) {
		return doctor.Finding{}, err
	}
	if len(reply.Calls) == 0 {
		_, reply.Calls = llm.RecoverCalls(reply.Text, request.Tools)
	}
	if err != nil || len(reply.Calls) == 0 || reply.Calls[0].Name != "echo" || !json.Valid([]byte(reply.Calls[0].Arguments)) {
		return doctor.Fail(model.Name+" was asked to call a tool, and made no sound call", "choose a model that is trained for tools, and turn tool calls on in its server"), nil
	}
	return doctor.Pass("%s called a tool when asked, for %d tokens", model.Name, reply.Usage.Input+reply.Usage.Output), nil
}
