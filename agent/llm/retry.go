package llm

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"syscall"
	"time"
)

// patience is how long a model is kept at.
type patience struct {
	retries int
	longest time.Duration // of one wait; a provider that asks for more is given up on
}

var (
	lastResort   = patience{retries: 6, longest: 2 * time.Minute} // its backoff outlasts a limit per minute
	withFallback = patience{retries: 2, longest: 20 * time.Second}
)

// wait says how long to wait before another try, if one can succeed. A server
// that has never answered, and refuses or has no address, is taken to be absent.
func (p patience) wait(err error, retries int, hasAnswered bool) (time.Duration, bool) {
	backoff := time.Second << retries
	backoff += rand.N(backoff / 4)
	failure, reported := errors.AsType[*Error](err)
	switch {
	case retries >= p.retries:
		return 0, false
	case reported && failure.RetryAfter > 0:
		return failure.RetryAfter, failure.passing() && failure.RetryAfter <= p.longest
	case reported:
		return backoff, failure.passing()
	case errors.Is(err, errStalled):
		return backoff, retries == 0 // each has already cost a long wait
	case errors.Is(err, errUnreachable):
		return backoff, hasAnswered || dropped(err)
	}
	return backoff, errors.Is(err, errIncomplete)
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

// spoken rounds a wait for people.
func spoken(wait time.Duration) time.Duration {
	if wait < time.Second {
		return wait.Round(time.Millisecond)
	}
	return wait.Round(time.Second)
}
