package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/retry"
)

// Link is a model in a [Chain].
type Link struct {
	Model     Model
	Name      string // provider:model
	Vision    bool
	MaxImages int    // the most that a request may hold; 0 is the usual number
	Scarce    bool   // it is local or on a free tier
	Price     *Price // nil if unknown
	Surcharge Surcharge
	KeySource string // where its key came from, for when that is refused
}

// Chain is a model with its fallbacks. It retries a transient failure, then moves on
// to the next link and stays there. After the last has failed it starts over.
type Chain struct {
	Links []Link // at least one

	current  atomic.Int32
	answered sync.Map // the names of the links that have ever answered
}

// Chat implements [Model]. Waits and changes of model are streamed as notices.
// The reply's tokens are those of the last try, and its cost is that of all.
func (c *Chain) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	var total Reply
	earlier := ""
	for at := int(c.current.Load()); ; at++ {
		link, last := c.Links[at], at == len(c.Links)-1
		p := withFallback
		if last {
			p = lastResort
		}
		reply, err := c.try(ctx, link, p, req, stream, &total)
		reply.Model, reply.Retries, reply.Fallbacks = link.Name, total.Retries, total.Fallbacks
		reply.RateLimited = total.RateLimited
		reply.Usage.Cost, reply.Usage.Unpriced = total.Usage.Cost, total.Usage.Unpriced
		switch {
		case err == nil || ctx.Err() != nil || errors.Is(err, ErrBadCall): // the model can mend its call
			c.current.Store(int32(at))
			return reply, err
		case last:
			c.current.Store(0)
			return reply, fmt.Errorf("%w%s", err, earlier)
		}
		stream(Delta{Notice: fmt.Sprintf("%s failed: %v; going on with %s", link.Name, err, c.Links[at+1].Name)})
		earlier += fmt.Sprintf("; before that, %s failed: %v", link.Name, err)
		total.Fallbacks++
	}
}

// try asks one link, with retries, and adds those and the costs to total.
func (c *Chain) try(ctx context.Context, link Link, p retryPolicy, req Request, stream func(Delta), total *Reply) (Reply, error) {
	if !link.Vision {
		req = withoutImages(req)
	}
	req, maxImages := fitImages(req, link.MaxImages)
	for retries := 0; ; retries++ {
		reply, err := link.chat(ctx, req, stream)
		if reply.Wire != nil {
			reply.Wire.Blind, reply.Wire.MaxImages = !link.Vision, maxImages
		}
		link.price(req, &reply)
		total.Usage.Add(reply.Usage)
		total.RateLimited = total.RateLimited || errors.Is(err, ErrRateLimited)
		if err == nil {
			c.answered.Store(link.Name, true)
			return reply, nil
		}
		if ctx.Err() != nil {
			return reply, ctx.Err()
		}
		_, hasAnswered := c.answered.Load(link.Name)
		wait, again := p.wait(err, retries, hasAnswered)
		if !again {
			return reply, link.advise(err)
		}
		stream(Delta{Notice: fmt.Sprintf("%v; trying again in %s (%d of %d)", err, retry.Round(wait), retries+1, p.retries)})
		if err := parallel.Sleep(ctx, wait); err != nil {
			return reply, err
		}
		total.Retries++
	}
}

func (l Link) advise(err error) error {
	failure, ok := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, ErrKeyRefused) && l.KeySource != "":
		return fmt.Errorf("%w (the key came from %s)", err, l.KeySource)
	case ok && failure.RetryAfter > withFallback.longest && failure.isTransient():
		return fmt.Errorf("%w (it asks for a wait of %s)", err, retry.Round(failure.RetryAfter))
	}
	return err
}

// retryPolicy says how often and how long to retry one model.
type retryPolicy struct {
	retries int
	longest time.Duration // of one wait; a provider that asks for more is given up on
}

var (
	lastResort   = retryPolicy{retries: 6, longest: 2 * time.Minute} // its backoff outlasts a limit per minute
	withFallback = retryPolicy{retries: 2, longest: 20 * time.Second}
)

// wait says how long to wait before another try, if one can succeed. A server
// that has never answered, and refuses or has no address, is taken to be absent.
func (p retryPolicy) wait(err error, retries int, hasAnswered bool) (time.Duration, bool) {
	backoff := retry.Backoff(retries)
	failure, reported := errors.AsType[*Error](err)
	switch {
	case retries >= p.retries:
		return 0, false
	case reported && failure.RetryAfter > 0:
		return failure.RetryAfter, failure.isTransient() && failure.RetryAfter <= p.longest
	case reported:
		return backoff, failure.isTransient()
	case errors.Is(err, errStalled):
		return backoff, retries == 0 // each has already cost a long wait
	case errors.Is(err, ErrUnreachable):
		return backoff, hasAnswered || dropped(err)
	}
	return backoff, errors.Is(err, errIncomplete) || errors.Is(err, errPassing)
}

func dropped(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsTimeout
	}
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		strings.Contains(err.Error(), "http2: ") // its errors are not exported
}

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Surcharge multiplies the prices of a whole request if its prompt is long. The zero value is none.
type Surcharge struct {
	Above         int // tokens
	Input, Output float64
}

// price fills in the cost of reply.
func (l Link) price(req Request, reply *Reply) {
	p, u, b := l.Price, &reply.Usage, reply.billing
	switch {
	case b.charged != nil && (*b.charged > 0 || p == nil): // a gateway may give 0 for a cost that it does not know
		u.Cost = *b.charged
	case *u == Usage{} && reply.Text+reply.Reasoning == "" && reply.Calls == nil: // nothing arrived
	case p == nil:
		u.Unpriced = true
	case *p != Price{}:
		if u.Input == 0 {
			u.Input, u.Output, u.Estimated = roughTokens(req), roughTokens(Request{Messages: []Message{reply.Message}}), true
		}
		fresh := max(0, u.Input-u.Cached-b.written)
		input := float64(fresh)*p.Input + float64(u.Cached)*p.CacheRead + float64(b.written)*p.CacheWrite
		output := float64(u.Output+b.unlisted) * p.Output
		if long := l.Surcharge; 0 < long.Above && long.Above < u.Input {
			input, output = input*long.Input, output*long.Output
		}
		u.Cost = (input + output) / 1e6
	}
}

// roughTokens lets a reply that came without counts still weigh against a limit on cost.
func roughTokens(req Request) int {
	size := len(req.System)
	for _, tool := range req.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, m := range req.Messages {
		size += len(m.Text) + len(m.Reasoning)
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return size*2/7 + 1
}
