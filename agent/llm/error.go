package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The kinds of [Error] that callers can act on, for [errors.Is].
var (
	ErrOverflow     = errors.New("the request does not fit the model's window")
	ErrBadCall      = errors.New("the provider refused the model's tool call")
	ErrUnknownModel = errors.New("the provider has no such model")
	ErrKeyRefused   = errors.New("the provider refused the key, or wants one")
	ErrRateLimited  = errors.New("the provider's rate limit or quota was reached")
	ErrFiltered     = errors.New("the model or the provider's content filter declined to answer")
	ErrCutShort     = errors.New("it was cut short")
	ErrUnreachable  = errors.New("cannot reach")
)

var (
	errIncomplete = errors.New("the reply broke off before its end")
	errStalled    = errors.New("sent nothing")
)

// Error is a failure that a provider reported.
type Error struct {
	Endpoint   string
	Status     int // of the HTTP response; an error can arrive under 200
	Code       string
	Message    string        // the provider's own words
	Detail     string        // the words of the provider behind a router
	RetryAfter time.Duration // the wait that the provider asked for, or 0

	TokensPerMinute int // the account's limit by the response's headers, or 0

	kind        string // the provider's class of error
	shouldRetry string // its X-Should-Retry header
}

func (e *Error) Error() string {
	text := e.Endpoint + " reported an error"
	if e.Status != http.StatusOK {
		text = strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.Endpoint, e.Status, http.StatusText(e.Status)))
	}
	for _, part := range []string{e.Message, e.Detail} {
		if part != "" {
			text += ": " + part
		}
	}
	if e.Status == http.StatusNotFound && !e.Is(ErrUnknownModel) {
		text += " (check the base URL; most end in /v1)"
	}
	return text
}

// Is goes by the provider's words where there is no standard code.
func (e *Error) Is(kind error) bool {
	switch kind {
	case ErrOverflow:
		return e.Status == http.StatusRequestEntityTooLarge || e.Says("context length", "context_length", "context size",
			"context window", "context limit", "prompt is too long", "request too large", "exceeds the maximum number of tokens", "prompt exceeds max length")
	case ErrBadCall:
		return e.Says("tool_use_failed", "error parsing tool call", "failed to parse tool call")
	case ErrUnknownModel:
		return e.Says("model_not_found", "deploymentnotfound", "supported api model names", "not a valid model", "unknown model") ||
			e.Status == http.StatusNotFound && e.Says("model")
	case ErrKeyRefused: // Gemini answers 400
		return e.status() == http.StatusUnauthorized || e.Says("api key not valid", "valid api key", "api key expired")
	case ErrRateLimited:
		return e.status() == http.StatusTooManyRequests && !e.Is(ErrOverflow)
	case ErrFiltered:
		return slices.Contains([]string{"content_filter", "content_policy_violation", "bio_policy", "cyber_policy", "misalignment_policy_violation"}, e.Code)
	}
	return false
}

// Says reports whether the provider's words or codes hold one of phrases, which are in lower case.
func (e *Error) Says(phrases ...string) bool {
	words := strings.ToLower(strings.Join([]string{e.Code, e.kind, e.Message, e.Detail}, " "))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
}

// status is the one that the error would have had outside a stream.
func (e *Error) status() int {
	code, _ := strconv.Atoi(e.Code)
	switch {
	case e.Status != http.StatusOK:
		return e.Status
	case code >= 400 && code < 600:
		return code
	case e.Says("rate_limit"):
		return http.StatusTooManyRequests
	case e.Says("overloaded", "api_error", "server_error", "timeout_error"):
		return http.StatusInternalServerError
	}
	return e.Status
}

// isTransient reports whether the same request may succeed later.
func (e *Error) isTransient() bool {
	const zaiNoBalance = "1113"
	switch {
	case e.Is(ErrOverflow), e.Is(ErrBadCall), e.Is(ErrUnknownModel), e.Code == zaiNoBalance,
		e.Says("insufficient_quota", "insufficient balance", "failed to process inputs", "requires more system memory"),
		e.RetryAfter == 0 && e.Says("per day", "per-day"):
		return false
	case e.shouldRetry != "":
		return e.shouldRetry == "true"
	}
	status := e.status()
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported
}

// wireError is the "error" member of a response.
type wireError struct {
	Message  string      `json:"message"`
	Type     looseString `json:"type"`
	Code     looseString `json:"code"`
	Metadata struct {
		Raw looseString `json:"raw"`
	} `json:"metadata"`
}

// UnmarshalJSON also takes a bare message.
func (e *wireError) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &e.Message)
	}
	type plain wireError
	return json.Unmarshal(data, (*plain)(e))
}

func (e *wireError) from(endpoint string, status int) *Error {
	return &Error{
		Endpoint: endpoint, Status: status, Code: string(cmp.Or(e.Code, e.Type)), kind: string(e.Type),
		Message: e.Message, Detail: excerpt(string(e.Metadata.Raw)),
	}
}

// displayAddress is an address for messages, which end up in journals and logs: without
// its password and query, and without the key if its path has that.
func displayAddress(address *url.URL, key string) string {
	bare := *address
	bare.RawQuery = ""
	if len(key) < minKey {
		return bare.Redacted()
	}
	return strings.ReplaceAll(bare.Redacted(), key, "KEY")
}

// unreachable words a transport error without repeating the address.
func unreachable(endpoint string, err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%w %s: %w", ErrUnreachable, endpoint, err)
}

// excerpt shortens a body that is no error message, such as a proxy's page.
func excerpt(body string) string {
	if strings.HasPrefix(http.DetectContentType([]byte(body)), "text/html") {
		body = pageTitle(body)
	}
	runes := []rune(strings.Join(strings.Fields(body), " "))
	if len(runes) > 300 {
		return string(runes[:300]) + "…"
	}
	return string(runes)
}

// pageTitle stands in for a page of HTML.
func pageTitle(page string) string {
	found := regexp.MustCompile(`(?i)<(?:title|h1)[^>]*>([^<]+)<`).FindStringSubmatch(page)
	if found == nil {
		found = regexp.MustCompile(`>\s*([^<{\s][^<{]*)</`).FindStringSubmatch(page) // its first words, but for a style or a script
	}
	if found == nil {
		return "a web page"
	}
	return fmt.Sprintf("a web page (%s)", strings.TrimSpace(found[1]))
}
