package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/httpurl"
)

func (l *connection) dial(d Definition) (sdk.Transport, error) {
	address, ok := httpurl.Parse(d.URL)
	if !ok {
		return nil, errors.New("it needs a command, or a url that is an http:// or https:// address")
	}
	client := &http.Client{Transport: &transport{l, address, d.Headers}}
	// Nothing that a server says unasked is of use, so no stream is kept open for it.
	return &sdk.StreamableClientTransport{Endpoint: d.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 2}, nil
}

// transport adds the headers, keeps requests to the one origin, and bounds responses.
type transport struct {
	conn    *connection
	address *url.URL
	headers map[string]string
}

func (c *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.address.Scheme || request.URL.Host != c.address.Host {
		return nil, c.fail(fmt.Errorf("it redirects to %s://%s: if that is right, put it in the url", request.URL.Scheme, request.URL.Host))
	}
	ctx, cancel := context.WithCancel(request.Context())
	unhook := context.AfterFunc(c.conn.alive, cancel)
	release := func() { unhook(); cancel() }
	request = request.Clone(ctx)
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		if ctx.Err() == nil {
			err = c.fail(fmt.Errorf("it cannot be reached: %w", err))
		}
		release()
		return nil, err
	}
	response.Body = &body{ReadCloser: response.Body, transport: c, release: release}
	if response.StatusCode == http.StatusUnauthorized {
		response.Body.Close()
		return nil, c.fail(errors.New("it wants credentials (HTTP 401): give it a valid Authorization header, as lode does not sign in with OAuth"))
	}
	return response, nil
}

func (c *transport) fail(err error) error {
	c.conn.end(err)
	return err
}

type body struct {
	io.ReadCloser
	transport *transport
	sizeLimit sizeLimit
	release   func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if excess := b.sizeLimit.add(p[:n]); excess != nil {
		return 0, b.transport.fail(excess)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
