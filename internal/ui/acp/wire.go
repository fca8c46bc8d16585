package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// maxMessage is just below the length at which the SDK hangs up.
const maxMessage = 10<<20 - 16

// wire stands between the SDK and the host. It answers lines that the SDK would
// drop in silence, and knows when a response has gone out.
type wire struct {
	out io.Writer

	writing sync.Mutex

	mu    sync.Mutex
	open  int // requests without a response
	idle  chan struct{}
	after map[sdk.SessionId]func()
}

type envelope struct {
	JSONRPC string            `json:"jsonrpc"`
	ID      *json.RawMessage  `json:"id"`
	Method  string            `json:"method,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

// relay passes the host's messages on until they end.
func (w *wire) relay(in io.Reader, to io.Writer) error {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, err := readLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 && w.admit(line) {
			if _, err := to.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine keeps only the start of a line that is too long, and at least enough to show that it is.
func readLine(from *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = from.ReadSlice('\n')
		if len(line) <= 2*maxMessage {
			line = append(line, piece...)
		}
	}
	return line, err
}

// idAtAnEnd finds the id of a message that is too long to parse, unless it lies between objects.
var idAtAnEnd = sync.OnceValue(func() *regexp.Regexp {
	const id = `"id"\s*:\s*(-?[1-9]\d*|0|"[\w .:-]*")`
	return regexp.MustCompile(`^\{[^{]*?` + id + `|` + id + `[^{}]*\}$`)
})

func (w *wire) admit(line []byte) bool {
	var message envelope
	switch {
	case len(line) > maxMessage:
		if found := idAtAnEnd().FindStringSubmatch(string(line[:256]) + "{" + string(line[len(line)-256:])); found != nil {
			message.ID = new(json.RawMessage(found[1] + found[2]))
		}
		w.refuse(message.ID, codeRequest, "the message is longer than the limit of 10 MiB: attach less, or name files with @")
	case !json.Valid(line):
		w.refuse(nil, codeParse, "the line is not JSON: send one JSON-RPC message a line")
	case json.Unmarshal(line, &message) != nil, message.ID == nil && message.Method == "" && message.Error == nil:
		w.refuse(message.ID, codeRequest, "the line is not one JSON-RPC request, notification or response")
	default:
		if message.ID != nil && message.Method != "" {
			w.count(1)
		}
		return true
	}
	return false
}

func (w *wire) refuse(id *json.RawMessage, code int, why string) {
	line, _ := json.Marshal(envelope{JSONRPC: "2.0", ID: id, Error: sdk.NewRequestError(code, why, nil)}) // the id is valid JSON
	_, _ = w.write(append(line, '\n'))                                                                    // a host that is gone ends the input too
}

func (w *wire) write(line []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.out.Write(line)
}

// Write takes one whole message of the SDK's.
func (w *wire) Write(line []byte) (int, error) {
	n, err := w.write(line)
	var message struct {
		Method string
		Result struct{ SessionID sdk.SessionId }
	}
	if bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0","id":`)) && json.Unmarshal(line, &message) == nil && message.Method == "" {
		w.mu.Lock()
		next := w.after[message.Result.SessionID]
		delete(w.after, message.Result.SessionID)
		w.mu.Unlock()
		if next != nil {
			go next() // the SDK holds its lock on writing
		}
		w.count(-1)
	}
	return n, err
}

// afterAnnouncing runs next when the host has been told of a new session, as it drops any update before that.
func (w *wire) afterAnnouncing(id sdk.SessionId, next func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.after == nil {
		w.after = map[sdk.SessionId]func(){}
	}
	w.after[id] = next
}

func (w *wire) count(requests int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open += requests
	if w.open == 0 && w.idle != nil {
		close(w.idle)
		w.idle = nil
	}
}

// drain returns when every request has its response.
func (w *wire) drain() {
	idle := make(chan struct{})
	w.mu.Lock()
	w.idle = idle
	w.mu.Unlock()
	w.count(0)
	<-idle
}
