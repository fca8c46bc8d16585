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
	"github.com/lode/lode/tools/mcp/oauth"
)

func (l *connection) dial(s *server) (sdk.Transport, error) {
	address, ok := httpurl.Parse(s.URL)
	if !ok {
		return nil, errors.New("it needs a command, or a url that is an http:// or https:// address")
	}
	l.deaf.Store(true)
	client := &http.Client{Transport: &transport{l, address, s.Headers, s.account}}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxRetries: 2}, nil
}

// transport adds the headers and the token, keeps requests to the one origin, and bounds responses.
type transport struct {
	conn    *connection
	address *url.URL
	headers map[string]string
	account *oauth.Account
}

func (c *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.address.Scheme || request.URL.Host != c.address.Host {
		return nil, c.fail(fmt.Errorf("it redirects to %s://%s: if that is right, put it in the url", request.URL.Scheme, request.URL.Host))
	}
	if isNewsRequest(request) {
		return c.news(request), nil
	}
	ctx, cancel := context.WithCancel(request.Context())
	unhook := context.AfterFunc(c.conn.alive, cancel)
	release := func() { unhook(); cancel() }
	response, err := c.send(request.Clone(ctx))
	if err != nil {
		if ctx.Err() == nil {
			err = c.fail(err)
		}
		release()
		return nil, err
	}
	response.Body = &body{ReadCloser: response.Body, transport: c, release: release}
	return response, nil
}

// send uses the user's sign-in, unless the settings give credentials.
func (c *transport) send(request *http.Request) (*http.Response, error) {
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	if request.Header.Get("Authorization") == "" {
		return c.account.Send(request, reach)
	}
	response, err := reach(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		response.Body.Close()
		return nil, errors.New("it refuses its credentials (HTTP 401): correct its Authorization header, or remove that to sign in with OAuth")
	}
	return response, err
}

func reach(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("it cannot be reached: %w", err)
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
