package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools"
)

func TestEveryPresetHasAReference(t *testing.T) {
	for _, p := range presets {
		if ref, ok := references[p.name]; !ok || p.model == "" && ref.models == nil {
			t.Errorf("%s needs a row in references, with a model if it has no default", p.name)
		}
	}
}

func TestRequestsConformToTheProvidersSDKs(t *testing.T) {
	schemas := testenv.SDKSchemas(t)
	for _, p := range presets {
		judge, models := newJudge(t, schemas, p.name), references[p.name].models
		if p.model != "" {
			models = append([]string{p.model}, models...)
		}
		for _, model := range models {
			for _, level := range append([]string{""}, config.ThinkingLevels...) {
				t.Run(fmt.Sprintf("%s:%s/%s", p.name, model, cmp.Or(level, "default")), func(t *testing.T) {
					for i, request := range converse(t, p.name, model, level) {
						if err := judge.check(request); err != nil {
							t.Fatalf("request %d: %.2000v", i+1, err)
						}
					}
				})
			}
		}
	}
}

// Each row spoils a request that passes.
func TestConformanceRefusesBrokenRequests(t *testing.T) {
	schemas := testenv.SDKSchemas(t)
	for _, row := range []struct{ preset, model, level, right, wrong string }{
		{"anthropic", "claude-sonnet-4-6", "high", `"max_tokens":`, `"top_k":`},
		{"anthropic", "claude-sonnet-4-6", "high", `"effort":"high"`, `"effort":"minimal"`},
		{"anthropic", "claude-sonnet-4-6", "high", `"signature":"` + modeltest.Signature + `",`, ``},
		{"anthropic", "claude-sonnet-4-6", "high", `"tool_use_id":`, `"name":"read","tool_use_id":`},
		{"anthropic", "claude-sonnet-4-6", "high", `"image/png"`, `"image/bmp"`},
		{"anthropic", "claude-sonnet-4-6", "off", `"claude-sonnet-4-6"`, `"claude-fable-5"`},
		{"deepseek", "deepseek-v4-pro", "high", `"type":"enabled"`, `"type":"on"`},
		{"deepseek", "deepseek-v4-pro", "high", `"tool_call_id":`, `"call_id":`},
		{"deepseek", "deepseek-v4-pro", "high", `"stream":true`, `"stream":"true"`},
		{"gemini", "gemini-3.7-flash", "high", `"role":"assistant"`, `"role":"assistant","reasoning_content":""`},
		{"groq", "openai/gpt-oss-120b", "low", `"reasoning_effort":"low"`, `"reasoning_effort":"none"`},
		{"groq", "openai/gpt-oss-120b", "low", `"reasoning_effort":"low"`, `"reasoning_effort":"max"`},
		{"ollama", "qwen3:8b", "low", `"tool_name":`, `"name":`},
		{"openai", "gpt-5.4", "low", `"strict":false,`, ``},
		{"openai", "gpt-5.4", "low", `"type":"input_image"`, `"type":"image_url"`},
		{"openai", "gpt-5.4", "low", `"encrypted_content":`, `"signature":`},
		{"openai", "gpt-5.4", "low", `"store":false`, `"store":false,"max_tokens":9`},
		{"openai", "gpt-6-astra", "low", `"effort":"low"`, `"effort":"none"`},
		{"openrouter", "anthropic/claude-sonnet-4.6", "low", `"effort":"low"`, `"effort":"off"`},
		{"openrouter", "anthropic/claude-sonnet-4.6", "low", `"signature":`, `"seal":`},
		{"zai", "glm-5.3", "low", `"stream":true`, `"stream":true,"store":false`},
	} {
		t.Run(row.preset+"/"+row.wrong, func(t *testing.T) {
			judge, request := newJudge(t, schemas, row.preset), converse(t, row.preset, row.model, row.level)[2]
			if err := judge.check(request); err != nil || !bytes.Contains(request.Body, []byte(row.right)) {
				t.Fatalf("the request must pass, and hold %s: %.2000v", row.right, err)
			}
			request.Body = bytes.Replace(request.Body, []byte(row.right), []byte(row.wrong), 1)
			if judge.check(request) == nil {
				t.Errorf("it passes with %s for %s", row.wrong, row.right)
			}
		})
	}
}

// judge holds requests to one preset's reference.
type judge struct {
	preset  string
	schemas map[string]*jsonschema.Resolved // by route
}

func newJudge(t *testing.T, dir, preset string) judge {
	j := judge{preset, map[string]*jsonschema.Resolved{}}
	for route, sdk := range references[preset].sdks {
		var schema jsonschema.Schema
		data, err := os.ReadFile(filepath.Join(dir, sdk+".json"))
		if err := cmp.Or(err, json.Unmarshal(data, &schema)); err != nil {
			t.Fatal(err)
		}
		for _, field := range extraFields {
			if field.preset != preset {
				continue
			}
			owner, value := &schema, new(jsonschema.Schema)
			if field.ofType != "" {
				owner = schema.Defs[field.ofType]
			}
			if err := json.Unmarshal([]byte(field.schema), value); err != nil || owner == nil {
				t.Fatalf("%s cannot have the field %+v: %v", sdk, field, err)
			}
			owner.Properties[field.name] = value
		}
		j.schemas[route], err = schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
	}
	return j
}

func (j judge) check(request modeltest.Request) error {
	var body object
	if err := json.Unmarshal(request.Body, &body); err != nil {
		return err
	}
	for route, schema := range j.schemas {
		at, ok := strings.CutSuffix(request.Address, route)
		if ok && regexp.MustCompile("^"+references[j.preset].at+"$").MatchString(at) {
			return errors.Join(j.checkLimits(route, body), schema.Validate(body))
		}
	}
	return fmt.Errorf("%s has no route %s", j.preset, request.Address)
}

func (j judge) checkLimits(route string, body object) error {
	within := func(field, key string) any {
		fields, _ := body[field].(object)
		return fields[key]
	}
	name := fmt.Sprint(j.preset, ":", body["model"])
	asked := map[string]any{
		"route": route, "thinking": within("thinking", "type"),
		"effort": cmp.Or(body["reasoning_effort"], within("reasoning", "effort"), within("output_config", "effort")),
	}
	for _, limit := range modelLimits {
		value := fmt.Sprint(asked[limit.what])
		if slices.Contains(strings.Fields(limit.refused), value) && regexp.MustCompile(limit.names).MatchString(name) {
			return fmt.Errorf("%s refuses the %s %s", name, limit.what, value)
		}
	}
	return nil
}

// converse gives the requests of a conversation with lode's own tools: a task with an image, which is answered with
// reasoning and two calls; their results, one with an image, which are answered in words; and a follow-up.
func converse(t *testing.T, preset, name, level string) []modeltest.Request {
	ref := references[preset]
	server := playProvider(t, ref)
	settings := modelSettings(t, VariablesOf(preset)...)
	t.Setenv(noListsVariable, "1") // the server has replies only for the conversation
	p := presets[slices.IndexFunc(presets, func(p provider) bool { return p.name == preset })]
	for _, variable := range p.addressVariables {
		t.Setenv(variable, ref.env[variable])
	}
	if p.local { // no catalog knows its models
		settings.Profiles = map[string]config.Profile{preset: {Models: map[string]config.ProfileModel{name: {Vision: true, Thinking: true}}}}
	}
	model, err := Open(t.Context(), Options{Name: preset + ":" + name, Thinking: level, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}

	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 48, 48))); err != nil {
		t.Fatal(err)
	}
	images := []llm.Image{{MediaType: "image/png", Data: picture.Bytes()}}
	request := llm.Request{System: "You mend code."}
	for _, tool := range new(tools.Workspace).Tools() {
		request.Tools = append(request.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
	ask := func(messages ...llm.Message) llm.Reply {
		request.Messages = append(request.Messages, messages...)
		reply, err := model.Chat(t.Context(), request, func(llm.Delta) {})
		if err != nil {
			t.Fatal(err)
		}
		request.Messages = append(request.Messages, reply.Message)
		return reply
	}
	calls := ask(llm.Message{Role: llm.User, Text: "Why does it look so?", Images: images}).Calls
	if len(calls) != 2 {
		t.Fatalf("the calls: %+v", calls)
	}
	ask(
		llm.Message{Role: llm.ToolResult, CallID: calls[0].ID, Tool: calls[0].Name, Text: "shot.png", Images: images},
		llm.Message{Role: llm.ToolResult, CallID: calls[1].ID, Tool: calls[1].Name}, // an empty file
	)
	ask(llm.Message{Role: llm.User, Text: "Mend it."})

	// A request that left all these out would conform as well.
	last := server.Requests()[2]
	counts := map[string]int{`"grep"`: 1}
	if strings.HasSuffix(last.Address, messagesRoute) || strings.HasSuffix(last.Address, responsesRoute) {
		counts[modeltest.Signature] = 2
	}
	maps.Copy(counts, ref.back)
	if model.Vision {
		counts[base64.StdEncoding.EncodeToString(picture.Bytes())] = 2
	}
	for text, want := range counts {
		if got := strings.Count(string(last.Body), text); got < want {
			t.Errorf("the last request has %.30s %d times, and needs it %d times", text, got, want)
		}
	}
	return server.Requests()
}

// playProvider connects every address to a server on loopback, so that a preset is used at its own, and answers there
// as ref's provider would. It tells nothing of its models, unless it is Ollama.
func playProvider(t *testing.T, ref reference) *modeltest.Server {
	think := func(reply modeltest.Reply) modeltest.Reply {
		return modeltest.Reply{Choose: func(r modeltest.Request) modeltest.Reply {
			if !strings.HasSuffix(r.Address, chatRoute) {
				reply.Reasoning = thought
			} else if ref.thinking != nil {
				ref.thinking(&reply)
			}
			return reply
		}}
	}
	calls := modeltest.Use("read", `{"path":"shot.png"}`, "read", `{"path":"empty.css"}`)
	model := modeltest.Serve(t.Cleanup, think(calls), think(modeltest.Say("It has no style.")), think(modeltest.Say("Done.")))
	model.Ollama = ref.sdks[ollamaRoute] != ""
	address, err := url.Parse(model.URL)
	if err != nil {
		t.Fatal(err)
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address.Host)
	}
	before := http.DefaultTransport
	http.DefaultTransport = &http.Transport{DialContext: dial, DialTLSContext: dial}
	t.Cleanup(func() { http.DefaultTransport = before })
	return model
}
