package llm

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lode/lode/internal/retry"
)

// maxResponse bounds the memory that a runaway endpoint can take.
const maxResponse = 128 << 20

// minKey is the length below which a key is a placeholder, and may be an ordinary word.
const minKey = 12

// exchange is the HTTP transport of one request. It adds the key, gives up on
// silence, and keeps what it saw for explain, since Ollama's client reports
// neither headers nor a failed read.
type exchange struct {
	base      *url.URL
	key       string
	keyHeader string // if not Authorization
	stall     time.Duration

	stalled atomic.Bool
	header  http.Header
	wire    Wire
}

// client follows redirects only within the endpoint, as every request gets the key.
func (x *exchange) client() *http.Client {
	return &http.Client{Transport: x, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != x.base.Scheme || next.URL.Host != x.base.Host || len(via) > 5 {
			return fmt.Errorf("it redirects to %s; if that is right, make it the base URL", displayAddress(next.URL, x.key))
		}
		return nil
	}}
}

func (x *exchange) post(ctx context.Context, address *url.URL, header http.Header, body any) (*http.Response, error) {
	encoded, err := encode(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	header.Set("Content-Type", "application/json")
	return x.send(ctx, http.MethodPost, address, header, bytes.NewReader(encoded))
}

func (x *exchange) send(ctx context.Context, method string, address *url.URL, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	header.Set("User-Agent", "lode")
	response, err := x.client().Do(request)
	if err != nil {
		return nil, x.explain(unreachable(displayAddress(x.base, x.key), err))
	}
	return response, nil
}

// RoundTrip implements [http.RoundTripper].
func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	request = request.Clone(ctx)
	x.note(request)
	switch {
	case x.key == "":
	case x.keyHeader != "" && x.keyHeader != "Authorization":
		request.Header.Set(x.keyHeader, x.key)
	default:
		request.Header.Set("Authorization", "Bearer "+x.key)
	}
	defer x.watch(cancel)()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		cancel()
		return nil, err
	}
	x.header = response.Header
	response.Body = watchedBody{response.Body, x, cancel}
	return response, nil
}

// watch times one wait for the server, so that a slow reader is no stall.
func (x *exchange) watch(cancel func()) (stop func()) {
	if x.stall == 0 {
		return func() {}
	}
	timer := time.AfterFunc(x.stall, func() {
		x.stalled.Store(true)
		cancel()
	})
	return func() { timer.Stop() }
}

type watchedBody struct {
	body     io.ReadCloser
	exchange *exchange
	cancel   func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	defer b.exchange.watch(b.cancel)()
	return b.body.Read(p)
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.body.Close()
}

// conclude judges the reason that the server gave for the end of reply, unless
// reading it failed with err, and adds what only the transport knows.
func (x *exchange) conclude(reply Reply, ending string, err error) (Reply, error) {
	if err == nil {
		reply.CutOff, err = judgeEnding(displayAddress(x.base, x.key), ending)
	}
	reply.Wire, reply.TokensPerMinute = x.sent(), x.tokensPerMinute()
	return reply, x.explain(err)
}

func (x *exchange) tokensPerMinute() int {
	limit, _ := strconv.Atoi(x.header.Get("X-Ratelimit-Limit-Tokens")) // most servers name none
	return max(0, limit)
}

// explain adds to err what only the transport knows.
func (x *exchange) explain(err error) error {
	if err != nil && x.stalled.Load() {
		return fmt.Errorf("%s %w for %s (--stall-timeout allows more)", displayAddress(x.base, x.key), errStalled, x.stall)
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.RetryAfter, failure.shouldRetry = retry.Hint(x.header, failure.Message), x.header.Get("X-Should-Retry")
		failure.TokensPerMinute = x.tokensPerMinute()
		if len(x.key) >= minKey {
			hide := strings.NewReplacer(x.key, "[key]")
			failure.Message, failure.Detail = hide.Replace(failure.Message), hide.Replace(failure.Detail)
		}
	}
	return err
}

// readEvents hands add each server-sent event, or the body if it is one JSON
// object. It goes by the body, since some servers mislabel it and some do not
// stream when asked to.
func readEvents(endpoint string, body io.Reader, add func(data string) error, finished func() bool) error {
	lines := bufio.NewScanner(io.LimitReader(body, maxResponse))
	lines.Buffer(nil, maxResponse)
	var whole strings.Builder
	streamed := false
	for lines.Scan() {
		data, isData := strings.CutPrefix(lines.Text(), "data:")
		data = strings.TrimSpace(data)
		switch {
		case !isData:
			streamed = streamed || strings.HasPrefix(data, "event:")
			if !streamed && !strings.HasPrefix(data, ":") {
				whole.WriteString(data + "\n")
			}
		case data == "[DONE]":
			return nil
		case data != "":
			streamed = true
			// A last line that is not JSON was torn, and is no fault of the format.
			if err := add(data); err != nil && (json.Valid([]byte(data)) || lines.Scan()) {
				return err
			}
		}
	}
	switch {
	case finished():
		return nil
	case streamed || lines.Err() != nil:
		return fmt.Errorf("%s: %w", endpoint, errIncomplete)
	}
	return add(whole.String())
}
