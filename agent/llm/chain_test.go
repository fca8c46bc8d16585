package llm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func serve(t *testing.T, handler http.HandlerFunc) endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return endpoint{base: address(t, server.URL)}
}

// firstWait is the notice of the chain's first wait, which it cuts short, or "" if it gives up at once.
func firstWait(t *testing.T, model llm.Model) (notice string, err error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = (&llm.Chain{Links: []llm.Link{{Model: model}}}).Chat(ctx, hello, func(d llm.Delta) {
		if d.Notice != "" {
			notice = d.Notice
			cancel()
		}
	})
	if notice != "" && !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted wait gave %v", err)
	}
	return notice, err
}

func TestWhatIsRetriedAndAfterHowLong(t *testing.T) {
	const date = "Date: Mon, 01 Jan 2001 00:00:00 GMT\n"
	for _, c := range []struct {
		format       string
		status       int
		header, body string
		wait         string // empty for no retry
		kind         error
	}{
		{"openai", 429, "Retry-After-Ms: 250\nRetry-After: 9", `{}`, "250ms", nil},
		{"anthropic", 429, "Retry-After: 9", `{}`, "9s", nil},
		{"ollama", 503, "Retry-After: 9", `{"error":"server busy"}`, "9s", nil},
		{"openai", 503, date + "Retry-After: Mon, 01 Jan 2001 00:00:40 GMT", `{}`, "40s", nil},
		{"openai", 429, "", `[{"error":{"code":429,"message":"You exceeded your current quota. Please retry in 34.2s."}}]`, "34s", nil},
		{"openai", 502, "Retry-After: NaN", `<html>`, "1s", nil},
		{"openai", 408, "Retry-After: -5", ``, "1s", nil},
		{"openai", 200, "", `{"error":{"code":503,"message":"upstream"}}`, "1s", nil},
		{"openai", 200, "", "data: " + delta(`"content":"half"`) + "\n\n", "1s", nil},
		{"anthropic", 529, "", `{}`, "1s", nil},
		{"anthropic", 200, "", anthropicEvents(`{"type":"error","error":{"type":"overloaded_error"}}`), "1s", nil},

		{"openai", 429, "Retry-After: 3600", `{}`, "", llm.ErrRateLimited},
		{"openai", 429, "Retry-After: 1e300", `{}`, "", llm.ErrRateLimited},
		{"openai", 429, "", `{"error":{"code":"1113","message":"余额不足"}}`, "", llm.ErrRateLimited},
		{"openai", 429, "", `{"error":{"type":"insufficient_quota"}}`, "", llm.ErrRateLimited},
		{"openai", 429, "", `{"error":{"message":"Rate limit exceeded: free-models-per-day"}}`, "", llm.ErrRateLimited},
		{"openai", 413, "Retry-After: 5", `{"error":{"code":"rate_limit_exceeded","message":"Limit 8000, Requested 9000"}}`, "", llm.ErrOverflow},
		{"openai", 429, "", `{"error":{"message":"Request too large for m on tokens per min"}}`, "", llm.ErrOverflow},
		{"openai", 500, "", `{"error":{"message":"Context size has been exceeded."}}`, "", llm.ErrOverflow},
		{"anthropic", 400, "", `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, "", llm.ErrOverflow},
		{"openai", 400, "", `{"error":{"code":"tool_use_failed"}}`, "", llm.ErrBadCall},
		{"ollama", 500, "", `{"error":"error parsing tool call"}`, "", llm.ErrBadCall},
		{"openai", 404, "", `{"error":{"code":"model_not_found"}}`, "", llm.ErrUnknownModel},
		{"ollama", 500, "", `{"error":"failed to process inputs: image: unknown format"}`, "", nil},
		{"anthropic", 500, "X-Should-Retry: false", `{}`, "", nil},
		{"openai", 200, "", `{"error":{"code":400}}`, "", nil},
		{"openai", 200, "", `<html>`, "", nil},
		{"openai", 401, "", `{}`, "", nil},
		{"openai", 402, "", `{}`, "", nil},
	} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for line := range strings.Lines(c.header) {
				name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
				w.Header().Set(name, value)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		notice, err := firstWait(t, formats[c.format](server.base))
		_, wait, _ := strings.Cut(strings.TrimSuffix(notice, " (1 of 6)"), "trying again in ")
		if wait != c.wait || err == nil || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("%v: got %q, %v", c, notice, err)
		}
	}
}

func TestOnlyAServerThatWasThereIsWaitedFor(t *testing.T) {
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	hangsUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for format, open := range formats {
		if notice, _ := firstWait(t, open(address(t, "http://"+dead))); notice != "" {
			t.Errorf("%s, absent: %s", format, notice)
		}
		if notice, err := firstWait(t, open(hangsUp.base)); notice == "" {
			t.Errorf("%s, dropped: %v", format, err)
		}
	}
}

func TestSilenceIsAStall(t *testing.T) {
	for _, opening := range []string{"", "\n"} {
		base := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // or the server does not see the client leave
			if opening != "" {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		}).base
		const stall = 20 * time.Millisecond
		for _, model := range []llm.Model{llm.OpenAI{BaseURL: base, Stall: stall}, llm.Anthropic{BaseURL: base, Stall: stall}, llm.Ollama{BaseURL: base, Stall: stall}} {
			if notice, err := firstWait(t, model); !strings.Contains(notice, "sent nothing for 20ms") {
				t.Errorf("%T: got %q, %v", model, notice, err)
			}
		}
	}
}

// failing gives its errors in order, and then answers.
type failing struct {
	errs  []error
	asked int
}

func (f *failing) Chat(context.Context, llm.Request, func(llm.Delta)) (llm.Reply, error) {
	reply := llm.Reply{Usage: llm.Usage{Input: 1e6}}
	if f.asked++; f.asked <= len(f.errs) {
		return reply, f.errs[f.asked-1]
	}
	return reply, nil
}

func TestBackoffThenFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock is simulated
		busy := &llm.Error{Status: 429}
		first, second := &failing{errs: []error{busy, busy, busy}}, &failing{errs: []error{busy}}
		chain := &llm.Chain{Links: []llm.Link{{Model: first, Name: "a", Price: &llm.Price{Input: 1}}, {Model: second, Name: "b", Price: &llm.Price{Input: 10}}}}
		reply, err := chain.Chat(t.Context(), hello, ignore)
		if err != nil || reply.Model != "b" || reply.Retries != 3 || reply.Fallbacks != 1 || reply.Usage != (llm.Usage{Input: 1e6, Cost: 23}) {
			t.Errorf("got %+v, %v", reply, err)
		}
		if reply, _ = chain.Chat(t.Context(), hello, ignore); reply.Model != "b" || reply.Fallbacks != 0 || first.asked != 3 {
			t.Errorf("it did not stay with the fallback: %+v", reply)
		}

		*second = failing{errs: []error{busy, busy, busy, busy, busy, busy, busy}}
		start := time.Now()
		reply, err = chain.Chat(t.Context(), hello, ignore)
		if waited := time.Since(start); !errors.Is(err, llm.ErrRateLimited) || reply.Retries != 6 || waited < 63*time.Second || waited > 79*time.Second {
			t.Errorf("after %s: %+v, %v", waited, reply, err)
		}

		*first = failing{errs: []error{&llm.Error{Status: 400, Code: "tool_use_failed"}}}
		if reply, err = chain.Chat(t.Context(), hello, ignore); reply.Model != "a" || !errors.Is(err, llm.ErrBadCall) {
			t.Errorf("a bad call is for the same model to mend: %+v, %v", reply, err)
		}
	})
}

func TestCosts(t *testing.T) {
	price := &llm.Price{Input: 1e6, Output: 2e6, CacheRead: 1e5, CacheWrite: 1.25e6}
	usage := func(fields string) string {
		return events(`{"usage":{"prompt_tokens":100,"completion_tokens":10` + fields + `}}`)
	}
	for name, c := range map[string]struct {
		format, body string
		price        *llm.Price
		want         llm.Usage
	}{
		"cache writes":      {"anthropic", anthropicEvents(thinkingEvents...), price, llm.Usage{Input: 11100, Output: 10, Cached: 10000, Cost: 100 + 1250 + 1000 + 20}},
		"cache reads":       {"openai", usage(`,"prompt_tokens_details":{"cached_tokens":50}`), price, llm.Usage{Input: 100, Output: 10, Cached: 50, Cost: 75}},
		"unlisted thinking": {"openai", usage(`,"total_tokens":150`), price, llm.Usage{Input: 100, Output: 10, Cost: 200}},
		"the router's own":  {"openai", usage(`,"cost":0.5`), nil, llm.Usage{Input: 100, Output: 10, Cost: 0.5}},
		"unknown":           {"openai", usage(""), nil, llm.Usage{Input: 100, Output: 10, Unpriced: true}},
		"free":              {"openai", usage(""), &llm.Price{}, llm.Usage{Input: 100, Output: 10}},
		"no counts":         {"openai", events(delta(`"content":"1234567"`)), price, llm.Usage{Input: 2, Output: 3, Estimated: true, Cost: 8}},
	} {
		chain := llm.Chain{Links: []llm.Link{{Model: formats[c.format](respond(t, 200, c.body, 4096).base), Price: c.price}}}
		reply, err := chain.Chat(t.Context(), hello, ignore)
		if reply.Usage.Cost = math.Round(reply.Usage.Cost*1e3) / 1e3; err != nil || reply.Usage != c.want {
			t.Errorf("%s: got %+v, %v", name, reply.Usage, err)
		}
	}
}

func TestAKeyIsNeitherForwardedNorShown(t *testing.T) {
	const key = "a-key-of-some-length"
	var reached atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	redirects := serve(t, http.RedirectHandler(elsewhere.base.String(), http.StatusTemporaryRedirect).ServeHTTP)
	if _, err := (llm.Anthropic{BaseURL: redirects.base, Key: key}).Chat(t.Context(), hello, ignore); reached.Load() || !strings.Contains(fmt.Sprint(err), "redirects to") {
		t.Errorf("redirect: %v", err)
	}
	refuses := respond(t, 401, `{"error":"wrong: `+key+`"}`, 4096)
	_, err := (&llm.Chain{Links: []llm.Link{{Model: llm.OpenAI{BaseURL: refuses.base, Key: key}, KeySource: "MY_KEY"}}}).Chat(t.Context(), hello, ignore)
	holds(t, "refusal", fmt.Sprint(err), "wrong: [key] (the key came from MY_KEY)")
}
