package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// progress is how far the work on a root's index has come.
type progress struct {
	mu          sync.Mutex
	what        string // empty unless the call at work has had to index something
	done, total int64
	built       bool
}

func (p *progress) note(what string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.what, p.done, p.total = what, done, total
}

func (p *progress) end(succeeded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.what, p.built = "", p.built || succeeded
}

func (p *progress) building() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.what != "" || !p.built
}

func (p *progress) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.what == "":
		return "checking the files, or waiting for another lode that is indexing them"
	case p.total <= 0:
		return p.what
	}
	return fmt.Sprintf("%s: %d%%", p.what, 100*p.done/p.total)
}

// heartbeat tells a client that asked for it that its call is still being worked on.
type heartbeat struct {
	source atomic.Pointer[progress]
	stop   func()
}

func (h *heartbeat) follow(p *progress) { h.source.Store(p) }

// The number that is sent counts the beats, as it must rise every time, through
// stages whose sizes are not known ahead. The message has the stage and its share.
func startHeartbeat(ctx context.Context, req *mcp.CallToolRequest) *heartbeat {
	h, token := &heartbeat{stop: func() {}}, req.Params.GetProgressToken()
	if token == nil {
		return h
	}
	stopped := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		ticker := time.NewTicker(500 * time.Millisecond)
		defer ticker.Stop()
		for beats := 1.0; ; beats++ {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			message := "running"
			if p := h.source.Load(); p != nil {
				message = p.String()
			}
			// If the client has gone, the call is cancelled too.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: beats, Message: message})
		}
	})
	h.stop = func() { // none may follow the result
		close(stopped)
		beating.Wait()
	}
	return h
}
