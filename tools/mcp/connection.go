package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// What a server may list.
const (
	maxTools   = 2000
	maxPages   = 500
	maxListing = 8 << 20 // bytes
)

// exitGrace is how long a server has to exit by itself.
const exitGrace = 500 * time.Millisecond

var errDisconnected = errors.New("the connection was closed")

// connection lasts from one start of a server until it ends or is closed.
type connection struct {
	session *sdk.ClientSession
	// alive ends, with the reason as its cause, when the connection does. That kills the process or drops the requests.
	alive  context.Context
	end    context.CancelCauseFunc
	ending sync.WaitGroup

	changed atomic.Bool // the server's tools are not as last listed
	deaf    atomic.Bool // no stream is open on which the server could say so
}

// listing is what is kept of a tool.
type listing struct {
	name, description string
	schema            json.RawMessage
	readOnly          bool
	sum               [32]byte // of its whole definition
}

// connect opens with "initialize", since many servers exit or fall silent at a
// first message that they do not know. One that refuses it gets the newer opening.
func (s *server) connect(ctx context.Context) (*connection, []*listing, error) {
	ctx, stop := context.WithTimeoutCause(ctx, s.StartTimeout, fmt.Errorf("it did not start and list its tools in %s; start_timeout allows longer", s.StartTimeout))
	defer stop()
	l, err := s.open(ctx, "2025-11-25")
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		l, err = s.open(ctx, "")
	}
	if err != nil {
		return nil, nil, err
	}
	listed, err := whileAlive(ctx, l, l.list)
	if err != nil {
		l.end(err)
		l.close()
		return nil, nil, err
	}
	return l, listed, nil
}

func (s *server) open(ctx context.Context, protocol string) (_ *connection, err error) {
	l := &connection{}
	l.alive, l.end = context.WithCancelCause(context.Background())
	// The SDK's own cleaning up after a failure would wait for a server that hangs.
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	var transport sdk.Transport
	if s.Command != "" {
		transport, err = l.spawn(s.Definition, s.root)
	} else {
		transport, err = l.dial(s)
	}
	if err == nil {
		l.session, err = whileAlive(ctx, l, func(ctx context.Context) (*sdk.ClientSession, error) {
			return l.newClient(s.root).Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
		})
	}
	if err != nil {
		l.end(err)
		l.ending.Wait()
		return nil, err
	}
	l.ending.Go(func() { l.end(fmt.Errorf("the connection was lost: %w", cmp.Or(l.session.Wait(), io.EOF))) })
	return l, nil
}

func (l *connection) newClient(root string) *sdk.Client {
	self := &sdk.Implementation{Name: "lode", Version: "unknown"}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		self.Version = info.Main.Version
	}
	client := sdk.NewClient(self, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { l.changed.Store(true) },
	})
	client.AddRoots(&sdk.Root{URI: (&url.URL{Scheme: "file", Path: root}).String()}) //nolint:staticcheck // deprecated, yet how servers of the earlier protocols learn the folder
	return client
}

// whileAlive runs work for no longer than the connection lives, and gives the true cause of a failure.
func whileAlive[T any](ctx context.Context, l *connection, work func(context.Context) (T, error)) (result T, err error) {
	both, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(l.alive, stop)()
	defer func() {
		if recover() != nil { // the SDK trips over a null where it expects an object
			err = errors.New("its answer does not follow the protocol")
		}
	}()
	result, err = work(both)
	if ended := context.Cause(l.alive); err != nil && !errors.Is(ended, errDisconnected) && !errors.Is(err, sdk.ErrSessionMissing) {
		err = cmp.Or(context.Cause(ctx), ended, err)
	}
	return result, err
}

// mayChange reports whether the server has said that its tools can change.
func (l *connection) mayChange() bool {
	can := l.session.InitializeResult().Capabilities
	return can != nil && can.Tools != nil && can.Tools.ListChanged
}

// stale reports whether the tools must be listed again.
func (l *connection) stale() bool { return l.changed.Load() || l.deaf.Load() && l.mayChange() }

func (l *connection) list(ctx context.Context) (all []*listing, err error) {
	if can := l.session.InitializeResult().Capabilities; can != nil && can.Tools == nil {
		return nil, nil
	}
	l.changed.Store(false)
	size, cursor := 0, ""
	for range maxPages {
		page, err := l.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if object, ok := tool.InputSchema.(map[string]any); ok {
				delete(object, "$schema")
			}
			schema, _ := json.Marshal(tool.InputSchema) // it came from JSON
			definition, _ := json.Marshal([]any{tool.Name, tool.Description, tool.InputSchema, tool.Annotations})
			all = append(all, &listing{
				name: tool.Name, description: strings.TrimSpace(tool.Description), schema: schema,
				readOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint, sum: sha256.Sum256(definition),
			})
		}
		whole, _ := json.Marshal(page) // the SDK may keep all of it
		if size += len(whole); len(all) > maxTools || size > maxListing {
			break
		} else if cursor = page.NextCursor; cursor == "" {
			return all, nil
		}
	}
	return nil, fmt.Errorf("its list of tools goes past the limit of %d tools, %d pages or %d MiB", maxTools, maxPages, maxListing>>20)
}

func (l *connection) close() {
	force := time.AfterFunc(2*exitGrace, func() { l.end(errDisconnected) })
	defer force.Stop()
	_ = l.session.Close() // it is ended below, whatever it answers
	l.end(errDisconnected)
	l.ending.Wait()
}
