package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/lode/lode/internal/config"
)

// redirect is the place on loopback that the browser is sent back to.
type redirect struct {
	url       string
	user      User
	listeners []net.Listener
}

func listen(settings config.OAuth, user User) (*redirect, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(settings.CallbackPort)))
	if err != nil {
		return nil, fmt.Errorf("the port for the browser's answer cannot be used: %w", err)
	}
	r := &redirect{user: user, listeners: []net.Listener{listener}}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if settings.ClientID != "" || settings.CallbackPort != 0 {
		host = "localhost" // as it is registered for Claude Code, whose .mcp.json this may be
		if second, err := net.Listen("tcp", net.JoinHostPort("::1", port)); err == nil {
			r.listeners = append(r.listeners, second)
		}
	}
	r.url = "http://" + net.JoinHostPort(host, port) + "/callback"
	return r, nil
}

func (r *redirect) close() {
	for _, listener := range r.listeners {
		listener.Close()
	}
}

// await sends the user to page, and waits for the answer. It passes over any that lacks the page's state.
func (r *redirect) await(ctx context.Context, page *url.URL) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	accept := func(query url.Values) bool {
		if query.Get("state") != page.Query().Get("state") || !query.Has("code") && !query.Has("error") {
			return false
		}
		select {
		case answers <- query:
		default: // the first one counts
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if accept(request.URL.Query()) {
			fmt.Fprintln(w, "lode has the answer. Close this page, and go back to the terminal.")
		} else {
			http.Error(w, "This is not the sign-in that lode is waiting for.", http.StatusBadRequest)
		}
	})}
	for _, listener := range r.listeners {
		go server.Serve(listener) //nolint:errcheck // it ends with Shutdown
	}
	defer func() {
		finishing, stop := context.WithTimeout(ctx, time.Second)
		defer stop()
		_ = server.Shutdown(finishing) // a browser keeps spare connections, which have nothing to lose
	}()

	r.user.Visit(page.String())
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case line := <-r.user.Pasted:
			pasted, err := url.Parse(strings.TrimSpace(line))
			if err != nil || !accept(pasted.Query()) {
				r.user.Notify("that is not the answer to this sign-in: paste the whole address, which begins " + r.url)
			}
		case query := <-answers:
			if query.Has("error") {
				return nil, fmt.Errorf("the sign-in was refused: %.100s %.300s", query.Get("error"), query.Get("error_description"))
			}
			return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
		}
	}
}
