package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/llm"
)

const (
	// leastOllamaWindow is where halving a window for want of memory ends, as real tasks need that much.
	leastOllamaWindow = 8000
	// How long a limit is remembered. Each reply renews a rate, and other programs may have held the memory.
	rateLife, memoryLife = 30 * 24 * time.Hour, 24 * time.Hour
)

// limit is a bound on a model's requests that only using it has shown.
type limit struct {
	Tokens int       `json:"tokens"`
	Source Source    `json:"source"`
	Until  time.Time `json:"until"`
}

// limitFile is the same with and without the tag that Ollama implies.
func (e endpoint) limitFile(name string) string {
	return e.cacheFile("limit of " + strings.TrimSuffix(name, ":latest"))
}

// limitMet is the limit that an earlier task has met, or the zero value.
func (e endpoint) limitMet(name string) limit {
	if met := load[limit](e.limitFile(name)); time.Now().Before(met.Until) && met.Tokens >= minWindow {
		return met
	}
	return limit{}
}

func (e endpoint) keepLimit(name string, tokens int, source Source, life time.Duration) {
	e.save(e.limitFile(name), limit{tokens, source, time.Now().Add(life)})
}

// measureRate finds the limit of a key that is new to lode, by the start of a reply to one word. A conversation could
// find it later, but its system prompt and tools are sized for the window once, and would not fit any more.
func (o Options) measureRate(ctx context.Context, e endpoint, name string, f facts) {
	if !e.metered || !e.hosted || !e.mayAsk() || e.readOnly || e.limitMet(name).Tokens > 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	hello := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}}
	reply, _ := o.adapter(e, name, f, f.window).Chat(ctx, hello, func(llm.Delta) { cancel() }) // the task will tell of a failure
	if reply.TokensPerMinute > 0 {
		e.keepLimit(name, reply.TokensPerMinute, FromRateLimit, rateLife)
	}
}

// limited is the model's adapter, in a wrapper that finds out if it takes less than window.
func (o Options) limited(e endpoint, name string, f facts, window int, source Source) llm.Model {
	switch {
	case f.inMemory && (source == FromSetting || source == FromProfile):
		return o.adapter(e, name, f, window)
	case f.inMemory:
		sized := func(window int) llm.Model { return o.adapter(e, name, f, window) }
		return &withinMemory{endpoint: e, name: name, sized: sized, window: window}
	}
	binds := e.metered || e.limitMet(name).Source == FromRateLimit
	return &withinRate{endpoint: e, name: name, model: o.adapter(e, name, f, window), window: window, binds: binds}
}

// withinRate keeps requests within the tokens that a key may send in a minute. No wait lets a larger one through.
type withinRate struct {
	endpoint endpoint
	name     string
	model    llm.Model
	window   int

	mu    sync.Mutex
	binds bool // the header's limit counts: the provider is metered, or has refused a request for it
	rate  int
}

// rateInWords finds the limit in the refusals of Groq and OpenAI.
var rateInWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)tokens per min[^:]*: limit (\d+)`) })

func (w *withinRate) Chat(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	reply, err := w.model.Chat(ctx, req, stream)
	rate, refused := reply.TokensPerMinute, false
	if failure, ok := errors.AsType[*llm.Error](err); ok && errors.Is(err, llm.ErrOverflow) {
		if found := rateInWords().FindStringSubmatch(failure.Message); found != nil {
			rate, _ = strconv.Atoi(found[1]) // one out of range is the largest
			refused = true
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.binds = w.binds || refused
	if rate = cmp.Or(rate, w.rate); w.binds && rate != w.rate {
		w.rate = rate
		w.endpoint.keepLimit(w.name, rate, FromRateLimit, rateLife)
		if rate < w.window {
			stream(llm.Delta{Notice: fmt.Sprintf("this key may send %s %d tokens a minute; keeping to that window", w.name, rate)})
		}
	}
	if 0 < w.rate && w.rate < w.window {
		reply.Window = w.rate
	}
	return reply, err
}

// withinMemory halves the window of a local model until Ollama can load it.
type withinMemory struct {
	endpoint endpoint
	name     string
	sized    func(window int) llm.Model
	window   int
	halved   atomic.Int64 // the smaller window that has worked, or 0
}

func (w *withinMemory) Chat(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	first := cmp.Or(int(w.halved.Load()), w.window)
	window := first
	reply, err := w.sized(window).Chat(ctx, req, stream)
	for lacksMemory(err) && reply.Text+reply.Reasoning == "" && window > leastOllamaWindow {
		smaller := max(window/2, leastOllamaWindow)
		stream(llm.Delta{Notice: fmt.Sprintf("Ollama lacks the memory for %s with a window of %d tokens; trying %d", w.name, window, smaller)})
		window = smaller
		reply, err = w.sized(window).Chat(ctx, req, stream)
	}
	if loaded := err == nil || errors.Is(err, llm.ErrOverflow) || errors.Is(err, llm.ErrBadCall); loaded && window < first {
		w.halved.Store(int64(window))
		w.endpoint.keepLimit(w.name, window, FromMemory, memoryLife)
	}
	reply.Window = int(w.halved.Load())
	return reply, err
}

// lacksMemory goes by Ollama's words. A runner that the kernel kills for its size leaves none about memory.
func lacksMemory(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && slices.ContainsFunc([]string{"memory", "resource limitations", "failed to allocate", "unable to allocate", "signal: killed"},
		func(words string) bool { return strings.Contains(strings.ToLower(failure.Message), words) })
}
