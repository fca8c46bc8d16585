package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxNoise   = 32 << 20 // bytes of logs and notifications between two requests
	maxPending = 100      // of the server's own requests that await an answer
	keptLog    = 4096     // bytes
)

// pipes is the transport to a process. Unlike the SDK's, it passes over lines
// that are no messages, queues nothing without bound, and can give up on a write.
type pipes struct {
	conn    *connection
	in      *os.File
	lines   *bufio.Scanner
	drained chan struct{}
	writing sync.Mutex

	closed       atomic.Bool
	noise, asked atomic.Int64
	mu           sync.Mutex
	log          []byte // the end of its stderr
}

func (p *pipes) attach(in, out *os.File) {
	p.in, p.lines, p.drained = in, bufio.NewScanner(out), make(chan struct{})
	p.lines.Buffer(make([]byte, 64<<10), maxMessage+1)
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *pipes) SessionID() string                               { return "" }

// Close asks the server to exit, and ends the connection if it does not.
func (p *pipes) Close() error {
	p.closed.Store(true)
	time.AfterFunc(exitGrace, func() { p.conn.end(errDisconnected) })
	return p.in.Close()
}

func (p *pipes) Read(context.Context) (jsonrpc.Message, error) {
	for p.conn.alive.Err() == nil && p.lines.Scan() {
		line := bytes.TrimLeft(p.lines.Bytes(), " \t\ufeff")
		var message jsonrpc.Message
		if bytes.HasPrefix(line, []byte("{")) {
			if err := new(sizeLimit).add(line); err != nil {
				return nil, p.stop(err)
			}
			message, _ = jsonrpc.DecodeMessage(bytes.Clone(line)) // a line of log may be JSON too
		}
		if _, answers := message.(*jsonrpc.Response); answers {
			p.count(len(line) / 2) // two of the largest pass, but not answers to nothing without end
			return message, nil
		}
		p.count(len(p.lines.Bytes()) + 16)
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			if p.asked.Add(1) > maxPending || len(line) > 1<<20 {
				return nil, p.stop(errors.New("it floods lode with requests"))
			}
			return request, nil
		} else if ok && request.Method == "notifications/tools/list_changed" && !p.conn.changed.Swap(true) {
			return request, nil // the SDK may have a list to forget; one notice is enough until the next listing
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, p.stop(errTooLarge)
	}
	close(p.drained)
	return nil, p.broken("output")
}

func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if request, ok := message.(*jsonrpc.Request); !ok {
		p.asked.Add(-1)
	} else if request.IsCall() {
		p.noise.Store(0)
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// Half a message cannot be taken back.
	defer context.AfterFunc(ctx, func() { p.conn.end(errors.New("it does not read its input")) })()
	if _, err := p.in.Write(append(data, '\n')); err != nil {
		return cmp.Or(ctx.Err(), p.broken("input"))
	}
	return nil
}

// broken waits for the process to end, which tells more than the pipe does.
func (p *pipes) broken(which string) error {
	select {
	case <-p.conn.alive.Done():
	case <-time.After(3 * exitGrace):
	}
	return p.stop(fmt.Errorf("it closed its %s%s", which, p.stderrTail()))
}

func (p *pipes) stop(reason error) error {
	p.conn.end(reason)
	return context.Cause(p.conn.alive)
}

func (p *pipes) count(noise int) {
	if p.noise.Add(int64(noise)) > maxNoise {
		p.conn.end(fmt.Errorf("it floods its output, with over %d MiB since the last request", maxNoise>>20))
	}
}

// stderrTail gives the end of the log in whole lines, since a secret that is cut would not be masked.
func (p *pipes) stderrTail() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := strings.Split(string(p.log), "\n")
	if len(p.log) == keptLog {
		lines = lines[1:]
	}
	said := ""
	for _, line := range slices.Backward(lines) {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "at ") { // a stack frame
			continue
		} else if said != "" && len(said)+len(line) > 500 {
			break
		}
		said = " " + line + said
	}
	if said == "" {
		return ""
	}
	return ", saying:" + said
}

// stderr keeps the end of what the process logs.
type stderr struct{ of *pipes }

func (s stderr) Write(data []byte) (int, error) {
	p := s.of
	p.count(len(data))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, data...)
	p.log = slices.Delete(p.log, 0, max(0, len(p.log)-keptLog))
	return len(data), nil
}
