package pinned

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type object = map[string]any

// A reply is one answer of the scripted model.
type reply struct {
	text, reasoning string
	calls           []call
	cutOff          bool
	status          int    // an HTTP error, with text as its message
	to              string // it answers only a request whose last message has this text
	before          func() // runs while lode waits for it
}

type call struct{ id, name, arguments string }

func say(text string) reply { return reply{text: text} }

// use calls tools, each given as a name and its arguments.
func use(pairs ...string) (r reply) {
	for pair := range slices.Chunk(pairs, 2) {
		r.calls = append(r.calls, call{name: pair[0], arguments: pair[1]})
	}
	return r
}

func (r reply) saying(text string) reply   { r.text = text; return r }
func (r reply) thinking(text string) reply { r.reasoning = text; return r }
func (r reply) answering(text string) reply {
	r.to = text
	return r
}

// model serves a script in OpenAI's and Anthropic's formats, and collects traces.
type model struct {
	*httptest.Server
	mu        sync.Mutex
	script    []reply
	summaries []string // answer the requests for summaries, whenever those come
	calls     int
	requests  []string
	traces    []string
}

func newModel(t *testing.T) *model {
	m := &model{}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

// will replaces the script.
func (m *model) will(replies ...reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = nil
	for _, r := range replies {
		r.calls = slices.Clone(r.calls)
		for i := range r.calls {
			m.calls++
			r.calls[i].id = fmt.Sprint("call_", m.calls)
		}
		m.script = append(m.script, r)
	}
}

func (m *model) takeRequests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := m.requests
	m.requests = nil
	return requests
}

func (m *model) next(body string, messages []any) reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, body)
	if len(m.summaries) > 0 && strings.Contains(body, "You write the notes") {
		r := say(m.summaries[0])
		m.summaries = m.summaries[1:]
		return r
	}
	last := encode(messages[len(messages)-1])
	at := slices.IndexFunc(m.script, func(r reply) bool { return strings.Contains(last, r.to) })
	if at < 0 {
		return reply{status: http.StatusBadRequest, text: "the script has no more replies"}
	}
	r := m.script[at]
	m.script = slices.Delete(m.script, at, at+1)
	return r
}

func (m *model) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	data, err := io.ReadAll(req.Body)
	if err != nil || req.Method != http.MethodPost {
		http.NotFound(w, req)
		return
	}
	if req.URL.Path == "/v1/traces" {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.traces = append(m.traces, string(data))
		return
	}
	messages := field[[]any](decode(string(data)), "messages")
	r := m.next(string(data), messages)
	if r.before != nil {
		r.before()
	}
	time.Sleep(2 * time.Millisecond) // so that no duration is left out for being 0
	if r.status != 0 {
		w.Header().Set("Retry-After", "0.01")
		http.Error(w, encode(object{"error": object{"message": r.text}}), r.status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event object) { fmt.Fprintf(w, "data: %s\n\n", encode(event)) }
	if input := 1000 + 50*len(messages); strings.HasSuffix(req.URL.Path, "/messages") {
		r.asAnthropic(send, input)
	} else {
		r.asOpenAI(send, input)
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

// pieces cuts a text in two, as a stream would.
func pieces(text string) []string {
	return slices.DeleteFunc(strings.SplitAfterN(text, " ", 2), func(piece string) bool { return piece == "" })
}

func (r reply) asOpenAI(send func(object), input int) {
	delta := func(d object) { send(object{"choices": []any{object{"delta": d}}}) }
	for _, piece := range pieces(r.reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(r.text) {
		delta(object{"content": piece})
	}
	finish := "stop"
	for i, c := range r.calls {
		function := object{"name": c.name, "arguments": c.arguments}
		delta(object{"tool_calls": []any{object{"index": i, "id": c.id, "type": "function", "function": function}}})
		finish = "tool_calls"
	}
	if r.cutOff {
		finish = "length"
	}
	send(object{
		"choices": []any{object{"delta": object{}, "finish_reason": finish}},
		"usage": object{
			"prompt_tokens": input, "completion_tokens": 20, "prompt_tokens_details": object{"cached_tokens": 500},
		},
	})
}

func (r reply) asAnthropic(send func(object), input int) {
	usage := object{"input_tokens": input - 600, "cache_read_input_tokens": 500, "cache_creation_input_tokens": 100}
	send(object{"type": "message_start", "message": object{"usage": usage}})
	var blocks []object
	if r.reasoning != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": r.reasoning, "signature": "signed"})
	}
	if r.text != "" {
		blocks = append(blocks, object{"type": "text", "text": r.text})
	}
	stop := "end_turn"
	for _, c := range r.calls {
		blocks = append(blocks, object{"type": "tool_use", "id": c.id, "name": c.name, "input": decode(c.arguments)})
		stop = "tool_use"
	}
	for i, block := range blocks {
		send(object{"type": "content_block_start", "index": i, "content_block": block})
		send(object{"type": "content_block_stop", "index": i})
	}
	send(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 20}})
	send(object{"type": "message_stop"})
}

// spans lists the collected spans without their times, and with their ids numbered.
func (m *model) spans() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var ids record
	var lines strings.Builder
	for _, trace := range m.traces {
		for _, resource := range field[[]any](decode(trace), "resourceSpans") {
			for _, scope := range field[[]any](resource, "scopeSpans") {
				for _, span := range field[[]any](scope, "spans") {
					lines.WriteString(describeSpan(span, &ids) + "\n")
				}
			}
		}
	}
	return lines.String()
}

func describeSpan(span any, ids *record) string {
	fields := field[object](span)
	for _, name := range []string{"traceId", "parentSpanId", "spanId"} {
		if id := field[string](span, name); id != "" {
			ids.number(id, "$ID")
			fields[name] = ids.normalise(id)
		}
	}
	attributes := object{}
	for _, attribute := range field[[]any](span, "attributes") {
		for _, value := range field[object](attribute, "value") {
			attributes[field[string](attribute, "key")] = value
		}
	}
	fields["attributes"] = attributes
	delete(fields, "startTimeUnixNano")
	delete(fields, "endTimeUnixNano")
	return encode(fields)
}

// A request is its settings and then its messages, each as a line.
type request []string

// describeRequests gives the hash of each body's bytes, and what it adds to the earlier request that is most like it.
func (r *record) describeRequests(bodies []string) string {
	var out strings.Builder
	for _, body := range bodies {
		if raw := body; r.normalise(raw) != raw {
			body = r.normalise(raw)
			r.alias(fmt.Sprintf("%x", sha256.Sum256([]byte(raw))), "#"+hash(body))
		}
		fields := field[object](decode(body))
		messages := field[[]any](fields, "messages")
		delete(fields, "messages")
		lines := request{encode(abridge("", fields, nil))}
		for _, message := range messages {
			if field[string](message, "role") == "system" {
				message = object{"system": field[any](message, "content")}
			}
			lines = append(lines, encode(abridge("", message, nil)))
		}
		like, shared := 0, 0
		for i, earlier := range r.requests {
			if n := commonPrefix(earlier, lines); n >= cmp.Or(shared, 1) {
				like, shared = i+1, n
			}
		}
		r.requests = append(r.requests, lines)
		fmt.Fprintf(&out, "request %d #%s", len(r.requests), hash(body))
		if shared > 0 {
			fmt.Fprintf(&out, ": the settings and %d messages of request %d, then", shared-1, like)
		}
		out.WriteString("\n")
		for _, line := range lines[shared:] {
			out.WriteString("  " + line + "\n")
		}
	}
	return out.String()
}
