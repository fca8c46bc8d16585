// Package acp is the agent's front end for editors and other hosts: it speaks
// the Agent Client Protocol, as JSON-RPC with one message a line.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

// After the host has gone, lode learns from the last tasks for at most learningTime, and exits within closingTime.
const learningTime, closingTime = 5 * time.Second, 10 * time.Second

// Host is the program at the other end.
type Host struct {
	In       io.Reader
	Out, Log io.Writer
}

type server struct {
	launcher app.Launcher
	version  string
	wire     *wire
	conn     *sdk.AgentSideConnection
	notices  atomic.Bool // the host shows them apart from messages
	forms    atomic.Bool // it can ask the user to fill one in
	// lastAsked is the session that the host last tried to open.
	lastAsked atomic.Pointer[app.Launch]

	mu      sync.Mutex
	threads map[sdk.SessionId]*thread
}

// Serve answers host until its input ends or ctx does. Then it stops every task and closes every session.
func Serve(ctx context.Context, launcher app.Launcher, version string, host Host) error {
	messages, feed := io.Pipe()
	s := &server{launcher: launcher, version: version, wire: &wire{out: host.Out}, threads: map[sdk.SessionId]*thread{}}
	s.conn = sdk.NewAgentSideConnection(s, s.wire, messages)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(host.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))

	read := make(chan error, 1)
	go func() { read <- s.wire.relay(host.In, feed) }()
	var err error
	select {
	case err = <-read:
	case <-ctx.Done():
		err = ctx.Err()
	case <-s.conn.Done():
		err = errors.New("the host sent notifications faster than they could be handled")
	}
	messages.Close() // which cancels every request

	closed := make(chan struct{})
	go func() {
		s.wire.drain()
		s.closeAll(ctx)
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(closingTime): // the host may have stopped reading
	}
	return err
}

func (s *server) closeAll(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var closing sync.WaitGroup
	for _, t := range s.threads {
		closing.Go(func() { t.close(ctx) })
	}
	closing.Wait()
}

func (s *server) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.notices.Store(req.ClientCapabilities.Session != nil && req.ClientCapabilities.Session.Notices != nil)
	s.forms.Store(req.ClientCapabilities.Elicitation != nil && req.ClientCapabilities.Elicitation.Form != nil)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "lode", Version: s.version},
		AuthMethods:     authMethods(req.ClientCapabilities),
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

// JSON-RPC's error codes, and the protocol's own.
const (
	codeParse     = -32700
	codeRequest   = -32600
	codeParams    = -32602
	codeInternal  = -32603
	codeAuth      = -32000
	codeNotFound  = -32002
	codeCancelled = -32800
)

func invalid(format string, args ...any) error {
	return sdk.NewRequestError(codeParams, term.Clean(fmt.Sprintf(format, args...)), nil)
}

// requestError gives err its code, and puts its own words in the message, which is what a host shows.
func requestError(err error) error {
	if _, made := errors.AsType[*sdk.RequestError](err); made || err == nil {
		return err
	}
	code, data := codeInternal, any(nil)
	switch {
	case errors.Is(err, provider.ErrNoModel), errors.Is(err, provider.ErrNoKey):
		code, data = codeAuth, map[string]string{"status": "no_model"}
	case errors.Is(err, context.Canceled):
		code = codeCancelled
	case errors.Is(err, session.ErrNoSession):
		code = codeNotFound
	case errors.Is(err, config.ErrBadSetting), errors.Is(err, app.ErrSessionState), errors.Is(err, app.ErrBadCommand),
		errors.Is(err, session.ErrInUse), errors.Is(err, app.ErrBusy):
		code = codeParams
	}
	return sdk.NewRequestError(code, term.Clean(err.Error()), data)
}
