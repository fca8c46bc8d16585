package provider

import "github.com/lode/lode/internal/testkit/modeltest"

// This file says what each provider takes. It follows their SDKs and manuals, and never lode's own tables.

// The routes, by how their addresses end.
const (
	chatRoute      = "/chat/completions"
	responsesRoute = "/responses"
	messagesRoute  = "/v1/messages"
	ollamaRoute    = "/api/chat"
)

// reference is what a preset's requests are held to.
type reference struct {
	sdks   map[string]string // the schema of .ci/sdk-tools/schemas.py for each route that it has
	at     string            // a regular expression for the host and path before those routes
	env    map[string]string // what completes that address
	models []string          // besides the default

	thinking func(*modeltest.Reply) // how it sends reasoning in a chat completion
	back     map[string]int         // what of that it wants back: from the reply with calls, or from both replies
}

var (
	likeOpenAI = map[string]string{chatRoute: "openai-chat"}
	allOpenAI  = map[string]string{chatRoute: "openai-chat", responsesRoute: "openai-responses"}
)

// references must have a row for each preset.
var references = map[string]reference{
	"ollama": {sdks: map[string]string{ollamaRoute: "ollama"}, at: `127.0.0.1:\d+`, models: []string{"qwen3:8b", "gpt-oss:20b"}},
	"anthropic": {
		sdks: map[string]string{messagesRoute: "anthropic"}, at: "api.anthropic.com",
		models: []string{"claude-haiku-4-5", "claude-opus-4-8", "claude-opus-5-5", "claude-sonnet-5-5", "claude-fable-5", "claude-mythos-5", "claude-opus-5-6"},
	},
	"openai": {
		sdks: allOpenAI, at: "api.openai.com/v1",
		models: []string{"gpt-4.1", "gpt-5", "gpt-5.2", "gpt-5.3-codex", "gpt-5-pro", "gpt-5.5-pro", "gpt-5.6-sol", "gpt-6-astra"},
	},
	"gemini": {
		sdks: likeOpenAI, at: "generativelanguage.googleapis.com/v1beta/openai", models: []string{"gemini-2.5-pro", "gemini-4-argon"},
		thinking: signedCall, back: map[string]int{modeltest.Signature: 2},
	},
	"deepseek": {sdks: likeOpenAI, at: "api.deepseek.com/v1", thinking: reasoningContent, back: map[string]int{thought: 2}},
	"zai":      {sdks: map[string]string{chatRoute: "zai"}, at: "api.z.ai/api/paas/v4", models: []string{"glm-4.7"}, thinking: reasoningContent},
	"groq":     {sdks: map[string]string{chatRoute: "groq"}, at: "api.groq.com/openai/v1", thinking: reasoningField},
	"openrouter": {
		sdks: map[string]string{chatRoute: "openrouter"}, at: "openrouter.ai/api/v1", models: []string{"openai/gpt-5.4"},
		thinking: reasoningDetails, back: map[string]int{modeltest.Signature: 1},
	},
	"k2think": {sdks: likeOpenAI, at: "api.k2think.ai/v1"},
	"azure": {
		sdks: allOpenAI, at: "team.openai.azure.com/openai/v1", env: map[string]string{"AZURE_OPENAI_ENDPOINT": "https://team.openai.azure.com/"},
		models: []string{"gpt-4.1", "gpt-5.3-codex", "my-deployment"},
	},
	"bedrock": {
		sdks: map[string]string{
			"/anthropic" + messagesRoute: "anthropic", "/openai/v1" + responsesRoute: "openai-responses", "/v1" + chatRoute: "openai-chat",
		},
		at: "bedrock-mantle.us-east-1.api.aws", env: map[string]string{"AWS_REGION": "us-east-1"},
		models: []string{"anthropic.claude-opus-5-5", "anthropic.claude-haiku-4-5", "openai.gpt-5.4", "openai.gpt-oss-120b"}, thinking: reasoningField,
	},
	"lmstudio": {sdks: likeOpenAI, at: "127.0.0.1:1234/v1", models: []string{"qwen/qwen3-8b"}, thinking: reasoningField},
	"llamacpp": {sdks: likeOpenAI, at: "127.0.0.1:8080/v1", models: []string{"qwen3-8b.gguf"}, thinking: reasoningContent},
	"vllm":     {sdks: likeOpenAI, at: "127.0.0.1:8000/v1", models: []string{"Qwen/Qwen3-8B"}, thinking: reasoningField},
}

const thought = "The picture may tell."

type object = map[string]any

func reasoningContent(r *modeltest.Reply) { r.Reasoning = thought }
func reasoningField(r *modeltest.Reply)   { r.Extra = object{"reasoning": thought} }

func reasoningDetails(r *modeltest.Reply) {
	detail := object{"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1", "text": thought, "signature": modeltest.Signature}
	r.Extra = object{"reasoning": thought, "reasoning_details": []object{detail}}
}

func signedCall(r *modeltest.Reply) {
	r.Extra = object{"extra_content": object{"google": object{"thought_signature": modeltest.Signature}}}
	if r.Calls != nil {
		r.Extra["index"] = 0
		r.Extra = object{"tool_calls": []object{r.Extra}}
	}
}

const (
	anyString       = `{"type": "string"}`
	anyBoolean      = `{"type": "boolean"}`
	openAIAssistant = "ChatCompletionAssistantMessageParam"
	thinkingSwitch  = `{"required": ["type"], "properties": {"type": {"enum": ["enabled", "disabled"]}}, "additionalProperties": false}`
	googleSignature = `{"required": ["google"], "properties": {"google": {"required": ["thought_signature"]}}, "additionalProperties": false}`
)

// extraFields are all that a provider takes beyond the SDK's types. An empty type is the request itself.
var extraFields = []struct{ preset, ofType, name, schema string }{
	// api-docs.deepseek.com/guides/thinking_mode
	{"deepseek", "", "thinking", thinkingSwitch},
	{"deepseek", openAIAssistant, "reasoning_content", anyString},
	// The zai-sdk package leaves the first open, and has the second in its replies' messages.
	{"zai", "", "thinking", thinkingSwitch},
	{"zai", openAIAssistant, "reasoning_content", anyString},
	// Not in the groq package, though LangChain's ChatGroq sends it by default.
	{"groq", "", "stream_options", `{"properties": {"include_usage": {"type": "boolean"}}, "additionalProperties": false}`},
	// llama-server's replies have it there.
	{"llamacpp", openAIAssistant, "reasoning_content", anyString},
	// Google's replies have it there, as in other clients' recordings of them.
	{"gemini", "ChatCompletionMessageFunctionToolCallParam", "extra_content", googleSignature},
	{"gemini", openAIAssistant, "extra_content", googleSignature},
	// The server's own types, in the Go package ollama/api, which are ahead of its Python client.
	{"ollama", "", "truncate", anyBoolean},
	{"ollama", "", "shift", anyBoolean},
	{"ollama", "Message", "tool_call_id", anyString},
	{"ollama", "ToolCall", "id", anyString},
	{"ollama", "ollama___types__Message__ToolCall__Function", "index", `{"type": "integer"}`},
}

// modelLimits are what some models refuse though the types allow it.
var modelLimits = []struct {
	names   string // a regular expression for PRESET:MODEL
	what    string // route, effort, or thinking for its type
	refused string
}{
	// The openai package's ResponsesModel; openai/openai-openapi#541 for tools beside reasoning
	{`^(openai|azure):.*(codex|-pro|gpt-5\.[4-9]|gpt-6)`, "route", chatRoute},
	// The groq package, on reasoning_effort
	{`gpt-oss`, "effort", "none default"},
	// The rest is second-hand, from the table of models in LiteLLM 1.115.
	{`^(openai|azure):gpt-4`, "effort", "none minimal low medium high xhigh max"},
	{`^(openai|azure):gpt-5$`, "effort", "none xhigh max"},
	{`^(openai|azure):gpt-5-pro`, "effort", "none minimal low medium xhigh max"},
	{`^(openai|azure):gpt-5\.\d-pro`, "effort", "none low"},
	{`^(openai:|azure:|bedrock:openai.)gpt-(5\.|6)`, "effort", "minimal"},
	{`^(openai|azure):gpt-6(\.\d)?-astra`, "effort", "none"},
	{`^gemini:gemini-(2\.5-pro|[34])`, "effort", "none xhigh max"},
	{`^gemini:gemini-(3\.[78]-flash|4-argon)`, "effort", "minimal"},
	{`claude-(fable|mythos|(opus|sonnet)-5-5)`, "thinking", "disabled"},
	{`claude-(fable|mythos|opus-4-[78]|\w+-5\b)`, "thinking", "enabled"},
	{`claude-\w+-4-5`, "thinking", "adaptive"},
	{`claude-\w+-4-6`, "effort", "xhigh"},
	{`^zai:glm-5\.[34]`, "effort", "none minimal medium xhigh"},
	// Second-hand too: Z.AI's error 1210
	{`^zai:glm-5\.3`, "thinking", "disabled"},
}
