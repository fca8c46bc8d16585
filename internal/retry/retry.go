// Package retry says how long to wait for a server that is busy, and has an HTTP client that does so.
package retry

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/internal/parallel"
)

// Backoff is the wait after so many retries, for a server that asks for none.
func Backoff(retries int) time.Duration {
	wait := time.Second << retries
	return wait + rand.N(wait/4)
}

// Hint is the wait that a server asks for, in its headers or its message, or 0.
func Hint(header http.Header, message string) time.Duration {
	for _, hint := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(header.Get(hint.name), 64); err == nil && n > 0 {
			return time.Duration(min(n, 1e9) * float64(hint.unit))
		}
	}
	if then, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		now, err := http.ParseTime(header.Get("Date")) // the two clocks may differ
		if err != nil {
			now = time.Now()
		}
		return max(0, then.Sub(now))
	}
	for _, lead := range []string{"retry in ", "try again in "} {
		_, rest, _ := strings.Cut(message, lead)
		word, _, _ := strings.Cut(rest, " ")
		if wait, err := time.ParseDuration(strings.TrimRight(word, ".\n")); err == nil {
			return max(0, wait)
		}
	}
	return 0
}

// Round rounds a wait for people.
func Round(wait time.Duration) time.Duration {
	if wait < time.Second {
		return wait.Round(time.Millisecond)
	}
	return wait.Round(time.Second)
}

// Patience is how long the waits for one request may take together.
type Patience time.Duration

const (
	// Brief is for a request that a user waits on, and that has a fallback.
	Brief = Patience(3 * time.Second)
	// Long outlasts a limit per minute.
	Long = Patience(2 * time.Minute)
)

const maxRetries = 8

// Client repeats a request that a server is too busy for. When its patience would run out, it returns the refusal.
// notify, if not nil, is told of each wait.
func (p Patience) Client(notify func(string)) *http.Client {
	return &http.Client{Transport: transport{p, notify}}
}

type transport struct {
	patience Patience
	notify   func(string)
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// 500 is not here, as model servers answer it to an input that is too long.
	busy := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	left := time.Duration(t.patience)
	for retries := 0; ; retries++ {
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil || !slices.Contains(busy, response.StatusCode) || retries == maxRetries || request.GetBody == nil {
			return response, err
		}
		message, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // the status is enough
		response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(message))
		wait := cmp.Or(Hint(response.Header, string(message)), Backoff(retries))
		if wait > left || bytes.Contains(message, []byte("insufficient_quota")) { // no wait pays a bill
			return response, nil
		}
		left -= wait
		if t.notify != nil {
			t.notify(fmt.Sprintf("%s answered %d %s; trying again in %s",
				request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode), Round(wait)))
		}
		if err := parallel.Sleep(request.Context(), wait); err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}
