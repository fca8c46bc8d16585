package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Signature is what a provider would want back with a reply's reasoning.
const Signature = "c2lnbmF0dXJl"

const outputTokens = 10

// formatAt gives the writer for a route, or nil.
func formatAt(path string) func(stream) {
	for route, write := range map[string]func(stream){
		"/chat/completions": stream.completion, "/responses": stream.response,
		"/v1/messages": stream.message, "/api/chat": stream.ollama,
	} {
		if strings.HasSuffix(path, route) {
			return write
		}
	}
	return nil
}

// stream writes one reply.
type stream struct {
	out io.Writer
	Reply
	turn, inputTokens int
}

func (s stream) callID(i int) string { return fmt.Sprintf("c%d_%d", s.turn, i) }

func (s stream) pieces() (pieces []string) {
	for piece := range slices.Chunk([]rune(s.Text), 7) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func (s stream) send(format string, value object) {
	data, _ := json.Marshal(value) // maps of strings and numbers
	fmt.Fprintf(s.out, format, data)
}

func (s stream) event(kind string, fields object) {
	fields["type"] = kind
	s.send("event: "+kind+"\ndata: %s\n\n", fields)
}

// completion is OpenAI's Chat Completions.
func (s stream) completion() {
	delta := func(delta object) { s.send("data: %s\n\n", object{"choices": []object{{"delta": delta}}}) }
	if s.Reasoning != "" {
		delta(object{"reasoning_content": s.Reasoning})
	}
	for _, piece := range s.pieces() {
		delta(object{"content": piece})
	}
	if s.Broken {
		return
	}
	for i, call := range s.Calls {
		function := object{"name": call.Name, "arguments": call.Arguments}
		delta(object{"tool_calls": []object{{"index": i, "id": s.callID(i), "function": function}}})
	}
	if s.Extra != nil {
		delta(s.Extra)
	}
	s.send("data: %s\n\ndata: [DONE]\n\n", object{"choices": []object{{"finish_reason": s.Finish}}, "usage": object{
		"prompt_tokens": s.inputTokens, "completion_tokens": outputTokens, "prompt_tokens_details": object{"cached_tokens": s.Cached},
	}})
}

// response is OpenAI's Responses API.
func (s stream) response() {
	output := []object{}
	// item sends an item as it opens, the deltas, and the item with its last fields.
	item := func(opened, last object, deltaKind string, deltas ...string) {
		at := len(output)
		opened["id"] = fmt.Sprintf("item_%d_%d", s.turn, at)
		s.event("response.output_item.added", object{"output_index": at, "item": opened})
		for _, delta := range deltas {
			s.event("response."+deltaKind+".delta", object{"output_index": at, "item_id": opened["id"], "delta": delta})
		}
		maps.Copy(opened, last)
		if !s.Broken {
			s.event("response.output_item.done", object{"output_index": at, "item": opened})
		}
		output = append(output, opened)
	}
	if s.Reasoning != "" {
		last := object{"summary": []object{{"type": "summary_text", "text": s.Reasoning}}, "encrypted_content": Signature}
		item(object{"type": "reasoning", "summary": []object{}}, last, "reasoning_summary_text", s.Reasoning)
	}
	if s.Text != "" {
		text := object{"type": "output_text", "text": s.Text, "annotations": []object{}, "logprobs": []object{}}
		opened := object{"type": "message", "role": "assistant", "status": "in_progress", "content": []object{}}
		item(opened, object{"status": "completed", "content": []object{text}}, "output_text", s.pieces()...)
	}
	if s.Broken {
		return
	}
	for i, call := range s.Calls {
		opened := object{"type": "function_call", "call_id": s.callID(i), "name": call.Name, "arguments": ""}
		item(opened, object{"status": "completed", "arguments": call.Arguments}, "function_call_arguments", call.Arguments)
	}
	s.event("response.completed", object{"response": object{"status": "completed", "output": output, "usage": object{
		"input_tokens": s.inputTokens, "output_tokens": outputTokens, "input_tokens_details": object{"cached_tokens": s.Cached},
	}}})
}

// message is Anthropic's Messages API.
func (s stream) message() {
	usage := object{"input_tokens": s.inputTokens - s.Cached, "cache_read_input_tokens": s.Cached}
	s.event("message_start", object{"message": object{"role": "assistant", "usage": usage}})
	at, stop := -1, "end_turn"
	open := func(block object) {
		at++
		s.event("content_block_start", object{"index": at, "content_block": block})
	}
	delta := func(kind, field, value string) {
		s.event("content_block_delta", object{"index": at, "delta": object{"type": kind, field: value}})
	}
	if s.Reasoning != "" {
		open(object{"type": "thinking"})
		delta("thinking_delta", "thinking", s.Reasoning)
		delta("signature_delta", "signature", Signature)
	}
	open(object{"type": "text"})
	for _, piece := range s.pieces() {
		delta("text_delta", "text", piece)
	}
	if s.Broken {
		return
	}
	for i, call := range s.Calls {
		open(object{"type": "tool_use", "id": s.callID(i), "name": call.Name, "input": object{}})
		delta("input_json_delta", "partial_json", call.Arguments)
		stop = "tool_use"
	}
	s.event("message_delta", object{"delta": object{"stop_reason": cmp.Or(s.Finish, stop)}, "usage": object{"output_tokens": outputTokens}})
	s.event("message_stop", object{})
}

// ollama is Ollama's own format, which has no count of cached tokens.
func (s stream) ollama() {
	part := func(field string, value any) {
		s.send("%s\n", object{"message": object{"role": "assistant", field: value}})
	}
	part("thinking", s.Reasoning)
	for _, piece := range s.pieces() {
		part("content", piece)
	}
	if s.Broken {
		return
	}
	for i, call := range s.Calls {
		function := object{"index": i, "name": call.Name, "arguments": json.RawMessage(call.Arguments)}
		part("tool_calls", []object{{"id": s.callID(i), "function": function}})
	}
	s.send("%s\n", object{"done": true, "done_reason": cmp.Or(s.Finish, "stop"), "prompt_eval_count": s.inputTokens, "eval_count": outputTokens})
}
