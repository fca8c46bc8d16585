package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/lode/lode/internal/parallel"
)

// Link is a model in a [Chain].
type Link struct {
	Model     Model
	Name      string // provider:model
	Vision    bool
	Scarce    bool   // it is local or on a free tier
	Price     *Price // nil if unknown
	KeySource string // where its key came from, for when that is refused
}

// Chain is a model with its fallbacks. It retries what may pass, then moves on
// to the next link and stays there. After the last has failed it starts over.
type Chain struct {
	Links []Link // at least one

	current  atomic.Int32
	answered sync.Map // the names of the links that have
}

// Chat implements [Model]. Waits and changes of model are streamed as notices.
// The reply's tokens are those of the last try, and its cost is that of all.
func (c *Chain) Chat(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	var tally Reply
	earlier := ""
	for at := int(c.current.Load()); ; at++ {
		link, last := c.Links[at], at == len(c.Links)-1
		p := withFallback
		if last {
			p = lastResort
		}
		reply, err := c.try(ctx, link, p, req, stream, &tally)
		reply.Model, reply.Retries, reply.Fallbacks = link.Name, tally.Retries, tally.Fallbacks
		reply.RateLimited = tally.RateLimited
		reply.Usage.Cost, reply.Usage.Unpriced = tally.Usage.Cost, tally.Usage.Unpriced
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
		tally.Fallbacks++
	}
}

// try keeps at one link, and counts retries and costs in tally.
func (c *Chain) try(ctx context.Context, link Link, p patience, req Request, stream func(Delta), tally *Reply) (Reply, error) {
	if !link.Vision {
		req = withoutImages(req)
	}
	for retries := 0; ; retries++ {
		reply, err := link.Model.Chat(ctx, req, stream)
		if reply.Wire != nil && !link.Vision {
			reply.Wire.Blind = true
		}
		link.Price.price(req, &reply)
		tally.Usage.Add(reply.Usage)
		tally.RateLimited = tally.RateLimited || errors.Is(err, ErrRateLimited)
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
		stream(Delta{Notice: fmt.Sprintf("%v; trying again in %s (%d of %d)", err, spoken(wait), retries+1, p.retries)})
		if err := parallel.Sleep(ctx, wait); err != nil {
			return reply, err
		}
		tally.Retries++
	}
}

func (l Link) advise(err error) error {
	failure, ok := errors.AsType[*Error](err)
	switch {
	case ok && failure.Status == http.StatusUnauthorized && l.KeySource != "":
		return fmt.Errorf("%w (the key came from %s)", err, l.KeySource)
	case ok && failure.RetryAfter > withFallback.longest && failure.passing():
		return fmt.Errorf("%w (it asks for a wait of %s)", err, spoken(failure.RetryAfter))
	}
	return err
}
