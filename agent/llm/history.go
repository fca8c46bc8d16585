package llm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"net/url"
	"slices"
	"strings"
)

func origin(base *url.URL, name string) string { return base.Host + "/" + name }

// sealer digests a conversation as it is sent. Signed thinking is valid only
// for the model, system prompt, tools and messages that it was written after.
type sealer struct{ hash.Hash }

func newSealer(origin string, req Request) sealer {
	s := sealer{sha256.New()}
	tools, _ := json.Marshal(req.Tools) // the request fails on a bad schema anyway
	s.write(origin, req.System, string(tools))
	return s
}

// write reads bad UTF-8 as JSON does, so that a journalled text digests alike.
func (s sealer) write(texts ...string) {
	for _, text := range texts {
		text = string([]rune(text))
		fmt.Fprintf(s, "%d:%s", len(text), text)
	}
}

// add takes in the next message, and returns the seal that it must have for its
// thinking to be sent. Call ids are left out, as a caller may supply missing ones.
func (s sealer) add(m Message) string {
	s.write(string(m.Role), m.Text)
	for _, image := range m.Images {
		s.Write(image.Data)
	}
	for _, call := range m.Calls {
		s.write(call.Name, call.Arguments)
	}
	seal := fmt.Sprintf("%.16x", s.Sum(nil))
	// Whether this message's thinking is sent is part of what later ones are bound to.
	if m.Seal == seal {
		s.write("sealed")
	}
	return seal
}

// portableIDs gives the calls of each message for which rewrite holds ids that
// any provider takes: unique, and at most 40 of [A-Za-z0-9_-].
func portableIDs(messages []Message, rewrite func(Message) bool) []Message {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	messages = slices.Clone(messages)
	taken, renamed := map[string]bool{"": true}, map[string]string{}
	for i, m := range messages {
		if id, ok := renamed[m.CallID]; ok && m.Role == ToolResult {
			messages[i].CallID = id
		}
		messages[i].Calls = slices.Clone(m.Calls)
		for j, call := range m.Calls {
			id := call.ID
			if rewrite(m) && (taken[id] || len(id) > 40 || strings.Trim(id, allowed) != "") {
				id = fmt.Sprintf("moved_%d_%d", i, j)
			}
			taken[id], renamed[call.ID], messages[i].Calls[j].ID = true, id, id
		}
	}
	return messages
}

// imagesAfterResults moves the images of tool results into a user message after
// the last of them, for formats in which a result is text alone.
func imagesAfterResults(messages []Message) []Message {
	var moved []Message
	var images []Image
	for i, m := range messages {
		if m.Role == ToolResult {
			images, m.Images = append(images, m.Images...), nil
		}
		moved = append(moved, m)
		if images != nil && (i+1 == len(messages) || messages[i+1].Role != ToolResult) {
			moved = append(moved, Message{Role: User, Text: "The images from those results:", Images: images})
			images = nil
		}
	}
	return moved
}

// withoutImages is req for a model that cannot see.
func withoutImages(req Request) Request {
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		if len(m.Images) > 0 {
			req.Messages[i].Text, req.Messages[i].Images = m.Text+"\n[An image was left out: you cannot see images.]", nil
		}
	}
	return req
}
