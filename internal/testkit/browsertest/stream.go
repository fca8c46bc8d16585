package browsertest

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"
)

// Stream is a chat's events, read without a browser.
type Stream struct {
	// Seq is the last number that has come, and Log every event so far, one a line.
	Seq int
	Log string
	// Drop ends the connection.
	Drop func()

	t     testing.TB
	lines *bufio.Reader
}

// Events connects to a chat's stream. query is empty, or such as "?after=3".
func (s *Server) Events(chat, query string) *Stream {
	s.t.Helper()
	ctx, drop := context.WithCancel(s.t.Context())
	response, err := http.DefaultClient.Do(s.Request("GET /chats/"+chat+"/events"+query, nil).WithContext(ctx)) //nolint:bodyclose // ctx closes it
	if err != nil || response.StatusCode != http.StatusOK {
		drop()
		s.t.Fatal(err, response)
	}
	return &Stream{Drop: drop, t: s.t, lines: bufio.NewReader(response.Body)}
}

// Next reads up to the next event of a type whose JSON holds each of parts.
func (s *Stream) Next(kind string, parts ...string) (event map[string]any) {
	s.t.Helper()
	defer time.AfterFunc(patience, s.Drop).Stop()
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			s.t.Fatalf("no %s event with %q (%v), after:\n%s", kind, parts, err, s.Log)
		}
		data, found := strings.CutPrefix(line, "data: ")
		if event = nil; !found {
			continue
		} else if err := json.Unmarshal([]byte(data), &event); err != nil {
			s.t.Fatalf("%v in %s", err, data)
		}
		s.Log += data
		if seq, numbered := event["seq"].(float64); numbered {
			s.Seq = int(seq)
		}
		for _, part := range parts {
			found = found && strings.Contains(data, part)
		}
		if found && event["type"] == kind {
			return event
		}
	}
}
