package llm

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The kinds of [Error] that callers can act on, for [errors.Is].
var (
	ErrOverflow     = errors.New("the request does not fit the model's window")
	ErrBadCall      = errors.New("the provider refused the model's tool call")
	ErrUnknownModel = errors.New("the provider has no such model")
)

var errIncomplete = errors.New("the reply broke off before its end")

// Error is a failure that a provider reported.
type Error struct {
	Endpoint string
	Status   int // of the HTTP response; an error can arrive under 200
	Code     string
	Message  string // the provider's own words
	Detail   string // the words of the provider behind a router
}

func (e *Error) Error() string {
	text := e.Endpoint + " reported an error"
	if e.Status != http.StatusOK {
		text = fmt.Sprintf("%s answered %d %s", e.Endpoint, e.Status, http.StatusText(e.Status))
	}
	for _, part := range []string{e.Message, e.Detail} {
		if part != "" {
			text += ": " + part
		}
	}
	return text
}

// Is goes by the provider's words where there is no standard code.
func (e *Error) Is(kind error) bool {
	words := strings.ToLower(e.Code + " " + e.Message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	switch kind {
	case ErrOverflow:
		return e.Status == http.StatusRequestEntityTooLarge ||
			says("context length", "context_length", "context size", "context window", "prompt is too long")
	case ErrBadCall:
		return says("tool_use_failed", "error parsing tool call")
	case ErrUnknownModel:
		return says("model_not_found", "supported api model names") || e.Status == http.StatusNotFound && says("model")
	}
	return false
}

// unreachable words a transport error without repeating the address.
func unreachable(endpoint string, err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot reach %s: %w", endpoint, err)
}

// excerpt shortens a body that is no error message, such as a proxy's page.
func excerpt(body string) string {
	runes := []rune(strings.Join(strings.Fields(body), " "))
	if len(runes) > 300 {
		return string(runes[:300]) + "…"
	}
	return string(runes)
}
