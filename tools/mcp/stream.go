package mcp

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"time"
)

// The pause before a stream is opened again doubles from the one to the other.
const leastPause, mostPause = time.Second, time.Minute

// isNewsRequest reports whether a request opens the stream of what a server says unasked.
func isNewsRequest(request *http.Request) bool {
	return request.Method == http.MethodGet && request.Response == nil && request.Header.Get("Last-Event-ID") == "" ||
		request.Header.Get("Mcp-Method") == "subscriptions/listen"
}

// news gives the SDK at once a stream that never fails, and feeds it from the server's own while that is open. By
// itself the SDK waits for the server's stream, and gives up the whole connection after a proxy has cut it a few times.
func (c *transport) news(request *http.Request) *http.Response {
	out, in := io.Pipe()
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(c.conn.alive, cancel)
	context.AfterFunc(ctx, func() { in.Close() })
	c.conn.ending.Go(func() {
		for pause := leastPause; c.relay(request.Clone(ctx), in); pause = min(2*pause, mostPause) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	})
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: out, Request: request}
}

// relay passes on whole events until the stream ends, and reports whether it is worth opening again.
func (c *transport) relay(request *http.Request, to io.Writer) bool {
	if request.GetBody != nil {
		request.Body, _ = request.GetBody() // it is in memory
	}
	response, err := c.send(request)
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response.StatusCode >= 500 || response.StatusCode == http.StatusConflict || response.StatusCode == http.StatusTooManyRequests
	}
	c.conn.changed.Store(true) // for all that is known, while no stream was open
	c.conn.deaf.Store(false)
	defer c.conn.deaf.Store(true)

	var event []byte
	var size sizeLimit // of the whole stream, so that a flood ends it
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := []byte(lines.Text() + "\n")
		if size.add(line) != nil {
			break
		}
		event = append(event, line...)
		if len(line) == 1 {
			if _, err := to.Write(event); err != nil {
				return false
			}
			event = event[:0]
		}
	}
	return true
}
