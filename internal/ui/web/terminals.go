package web

import (
	"context"
	"maps"
	"net/http"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/lode/lode/internal/ui/web/terminal"
)

const (
	maxTerminals       = 16
	maxTerminalMessage = 4 << 20
)

// terminals has the user's shell for each folder. They belong to no chat, so nothing of them reaches a model.
type terminals struct {
	base baseDir

	mu     sync.Mutex
	open   map[string]*terminal.Terminal
	closed bool
}

// terminalInput is a message from a page.
type terminalInput struct {
	Keys    string         `json:"keys,omitempty"`
	Paste   string         `json:"paste,omitempty"`
	Size    *terminal.Size `json:"size,omitempty"`
	Dark    bool           `json:"dark,omitempty"`    // goes with Size
	Painted bool           `json:"painted,omitempty"` // asks for the next frame, so a slow page skips some
}

// connect is a WebSocket, as that keeps keys in order and is not one of a browser's six connections to a host.
func (ts *terminals) connect(r request) (any, error) {
	dir, err := ts.base.folder(r.query("dir"))
	if err != nil {
		return nil, err
	} else if r.Header.Get("Upgrade") == "" {
		return nil, badRequest("%s is a WebSocket", r.URL.Path)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{socketProtocol}})
		if err != nil {
			return // Accept has answered
		}
		socket.SetReadLimit(maxTerminalMessage)
		if err := ts.converse(r.Context(), socket, dir); err != nil {
			_ = wsjson.Write(r.Context(), socket, object{"error": err.Error()}) // the page may be gone
		}
		_ = socket.Close(websocket.StatusNormalClosure, "")
	}), nil
}

// converse sends frames and takes input, until the page leaves or the shell ends. The first message has the page's size.
func (ts *terminals) converse(ctx context.Context, socket *websocket.Conn, dir string) error {
	var first terminalInput
	if err := wsjson.Read(ctx, socket, &first); err != nil || first.Size == nil {
		return badRequest(`the first message must be such as {"size": {"columns": 80, "rows": 24}}`)
	}
	shell, err := ts.in(dir, *first.Size)
	if err != nil {
		return err
	}
	shell.Show(*first.Size, first.Dark)
	painted, left := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(left)
		takeInput(ctx, socket, shell, painted)
	}()
	for viewer := new(terminal.Viewer); ; {
		frame, changed := shell.Frame(viewer)
		if err := wsjson.Write(ctx, socket, frame); err != nil || frame.Ending != "" {
			return err
		}
		for _, next := range []<-chan struct{}{painted, changed} {
			select {
			case <-next:
			case <-left:
				return nil
			}
		}
	}
}

func takeInput(ctx context.Context, socket *websocket.Conn, shell *terminal.Terminal, painted chan<- struct{}) {
	for {
		var input terminalInput
		switch err := wsjson.Read(ctx, socket, &input); {
		case err != nil:
			return // the library has told the page of a bad message
		case input.Size != nil:
			shell.Show(*input.Size, input.Dark)
		case input.Paste != "":
			shell.Paste(ctx, input.Paste)
		case input.Keys != "":
			shell.Type(ctx, input.Keys)
		case input.Painted && len(painted) == 0:
			painted <- struct{}{}
		}
	}
}

// in gives the folder's shell, and starts one if it has none that still runs.
func (ts *terminals) in(dir string, size terminal.Size) (*terminal.Terminal, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	maps.DeleteFunc(ts.open, func(_ string, shell *terminal.Terminal) bool { return shell.Ended() })
	switch {
	case ts.closed:
		return nil, failure(http.StatusServiceUnavailable, "the server is ending")
	case ts.open[dir] != nil:
		return ts.open[dir], nil
	case len(ts.open) >= maxTerminals:
		return nil, failure(http.StatusTooManyRequests, "%d projects have a terminal, which is the limit: exit one", maxTerminals)
	}
	shell, err := terminal.Start(dir, size)
	if err == nil {
		ts.open[dir] = shell
	}
	return shell, err
}

func (ts *terminals) closeAll() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.closed = true
	var closing sync.WaitGroup
	for _, shell := range ts.open {
		closing.Go(shell.Close)
	}
	closing.Wait()
}
