package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/httpurl"
)

const (
	// listLife is how long a list of models is used before it is asked for again.
	listLife = 24 * time.Hour
	// listPause is how long a server is left alone that gave no list, or one without the model.
	listPause = 10 * time.Minute
	// noListsVariable, if set, keeps lode from asking any server beyond this machine for its list.
	noListsVariable = "LODE_NO_MODEL_LISTS"
)

// listWait is the longest that a task waits for a list.
const listWait = 2 * time.Second

// savedList is the last list that a server gave.
type savedList struct {
	Models cards     `json:"models"`
	Asked  time.Time `json:"asked"`
	Failed bool      `json:"failed,omitempty"` // at that time, so that Models is older
}

// served gives the server's models, from the cache while that is fresh and has the model of that name, which may be
// empty. With an error it gives the last list that is known.
func (e endpoint) served(ctx context.Context, name string) (cards, error) {
	file := e.cacheFile("list")
	saved := load[savedList](file)
	life := listLife
	switch {
	case !e.mayAsk():
		return saved.Models, nil
	case saved.Failed:
		life = listPause
	case e.nearby() || slices.ContainsFunc(saved.Models, func(c card) bool { return c.RunsWeights }):
		life = 0 // a restart may have changed the model and its window
	case name != "" && saved.Models.find(name).Name == "":
		life = listPause
	}
	if age := time.Since(saved.Asked); age >= 0 && age < life {
		return saved.Models, nil
	}
	waiting, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	list, err := askAll(waiting, e.lookups())
	_, answered := errors.AsType[*llm.Error](err)
	switch {
	case ctx.Err() != nil:
	case err == nil || len(list) > 0:
		e.save(file, savedList{Models: list, Asked: time.Now()})
		return list, nil
	case !e.nearby() || waiting.Err() != nil && len(saved.Models) > 0:
		e.save(file, savedList{Models: saved.Models, Asked: time.Now(), Failed: true})
	case answered: // another program may have taken the port
		return nil, err
	}
	return saved.Models, err
}

func (e endpoint) mayAsk() bool { return !isSet(noListsVariable) || httpurl.IsLoopback(e.base) }

// cloud reports whether the server is that of a known provider, and so no program that users run.
func (e endpoint) cloud() bool { return e.hosted || e.addressVariables != nil && !e.local }

// lookups are the questions that tell of a server's models. The first is for the list of its format.
func (e endpoint) lookups() []llm.Lookup {
	at := func(trim, route, query string) llm.Lookup {
		address := *e.base
		address.Path, address.RawPath = strings.TrimSuffix(address.Path, trim)+route, ""
		address.RawQuery = strings.Trim(address.RawQuery+"&"+query, "&")
		return llm.Lookup{BaseURL: e.base, Address: &address, Key: e.key}
	}
	list := at("", "/models", "")
	if e.format == anthropicFormat {
		list = at("/v1", "/v1/models", "limit=1000")
		list.KeyHeader, list.Header = "X-Api-Key", http.Header{"Anthropic-Version": {"2023-06-01"}}
	}
	switch {
	case e.catalog == "gemini": // its OpenAI-compatible list has only names
		native := at("/openai", "/models", "pageSize=1000")
		native.KeyHeader = "X-Goog-Api-Key"
		return []llm.Lookup{list, native}
	case e.cloud():
		return []llm.Lookup{list}
	}
	// Those of llama.cpp, LM Studio and LiteLLM. Any other server has no such route.
	return []llm.Lookup{list, at("/v1", "/props", ""), at("/v1", "/api/v1/models", ""), at("/v1", "/model_group/info", "")}
}

// askAll puts all the questions at once, and joins the answers. The error is that of the first.
func askAll(ctx context.Context, lookups []llm.Lookup) (list cards, err error) {
	answers, errs := make([][]byte, len(lookups)), make([]error, len(lookups))
	var group sync.WaitGroup
	for i, lookup := range lookups {
		group.Go(func() { answers[i], errs[i] = lookup.JSON(ctx) })
	}
	group.Wait()
	for _, answer := range answers {
		list = list.with(answer)
	}
	return list, errs[0]
}
