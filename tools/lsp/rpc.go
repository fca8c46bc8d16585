package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"
	"time"
)

// maxMessage is in bytes.
const maxMessage = 64 << 20

// patience is how long a server may take over one message before it counts as hung, and is stopped.
var patience = 2 * time.Minute

var errHung = errors.New("it stopped answering")

// message is any of JSON-RPC's three: a request, a notification or a response.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *refusal        `json:"error"`
}

// refusal is a living server's answer that it has no result.
type refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

// connection speaks JSON-RPC with a server, for as long as life lasts.
type connection struct {
	life context.Context
	stop context.CancelCauseFunc

	writing sync.Mutex
	out     io.Writer

	lastID  int      // calls are made one at a time
	waiting sync.Map // for each call's id, a func(message)
}

func (c *connection) watchdog() *time.Timer {
	return time.AfterFunc(patience, func() { c.stop(errHung) })
}

func (c *connection) send(m object) {
	m["jsonrpc"] = "2.0"
	body, _ := json.Marshal(m) // it holds plain values
	defer c.watchdog().Stop()
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = fmt.Fprintf(c.out, "Content-Length: %d\r\n\r\n%s", len(body), body) // fails once the server has ended, which life tells
}

func (c *connection) notify(method string, params object) {
	c.send(object{"method": method, "params": params})
}

// call leaves the watchdog running if ctx ends first, so a hang is noticed however often the caller gives up.
func (c *connection) call(ctx context.Context, method string, params object, result any) error {
	c.lastID++
	answer, watchdog := make(chan message, 1), c.watchdog()
	c.waiting.Store(strconv.Itoa(c.lastID), func(m message) {
		watchdog.Stop()
		answer <- m
	})
	c.send(object{"id": c.lastID, "method": method, "params": params})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.life.Done():
		return context.Cause(c.life)
	case m := <-answer:
		if m.Error != nil {
			return m.Error
		} else if result != nil && json.Unmarshal(m.Result, result) != nil {
			return &refusal{Message: "its answer to " + method + " is malformed"}
		}
		return nil
	}
}

// listen reads until in ends or holds something that is no message.
func (c *connection) listen(in io.Reader, notified func(message)) error {
	reader := textproto.NewReader(bufio.NewReader(in))
	for {
		header, err := reader.ReadMIMEHeader()
		if err != nil {
			return err
		}
		size, err := strconv.Atoi(header.Get("Content-Length"))
		if err != nil || size < 0 || size > maxMessage {
			return fmt.Errorf("a message has no length, or one over %d MB", maxMessage>>20)
		}
		var m message
		body := make([]byte, size)
		if _, err := io.ReadFull(reader.R, body); err != nil {
			return err
		} else if err := json.Unmarshal(body, &m); err != nil {
			return err
		}
		switch {
		case m.ID == nil:
			notified(m)
		case m.Method != "": // what lode has said it can do needs no more than an acknowledgement
			go c.send(object{"id": m.ID, "result": nil})
		default:
			if deliver, ok := c.waiting.LoadAndDelete(string(m.ID)); ok {
				deliver.(func(message))(m)
			}
		}
	}
}
