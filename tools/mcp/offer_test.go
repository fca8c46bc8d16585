package mcp

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

func withTools(t *testing.T, n int, schema string) *Set {
	var listed []*sdk.Tool
	for i := range n {
		listed = append(listed, &sdk.Tool{Name: fmt.Sprintf("get_thing%d", i), Description: fmt.Sprintf("Fetches a record of kind k%d from the tracker.", i),
			InputSchema: json.RawMessage(schema), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: i == 1 || i >= 30 && i < 45}})
	}
	return start(t, Definition{Name: "s", URL: serve(t, echoing(listed...))})
}

const oneArgument = `{"type":"object","properties":{"id":{"type":"string"}}}`

func TestFiftyToolsAreOfferedAsTwo(t *testing.T) {
	set := withTools(t, 50, oneArgument)
	for window, most := range map[int]int{8000: 250, 200_000: 400} {
		offered, tokens := set.Tools(window, false), 0
		for _, tool := range offered {
			tokens += textsize.EstimateTokens(tool.Name + tool.Description + string(tool.Parameters))
		}
		if t.Log(window, tokens); len(offered) != 2 || tokens > most {
			t.Errorf("%d tools of %d tokens for a window of %d", len(offered), tokens, window)
		}
	}
	for query, want := range map[string]string{"records of kind k37": "s__get_thing37: ", "get_thing4": "s__get_thing4: ", "zebra": "No tool matches"} {
		if _, out := use(t, set, tools.Scope{Tokens: 200}, "mcp_find", `{"query":"`+query+`"}`); !strings.HasPrefix(out.Text, want) || textsize.EstimateTokens(out.Text) > 200 {
			t.Errorf("%s: %s", query, out.Text)
		}
	}
	action, out := use(t, set, scope, "mcp_call", `{"tool":"s__get_thing49","arguments":{"id": "a b"}}`)
	if action.Subject != `s__get_thing49 {"id":"a b"}` || action.Grant != "s__get_thing49" || action.Effect != tools.Invokes || out.Text != `get_thing49{"id":"a b"}` {
		t.Errorf("%+v gave %+v", action, out)
	}
	for _, bad := range []string{``, `null`, `{"tool":"x"}`, `{"tool":"get_thing1","id":"a"}`, `{"tool":"get_thing1","arguments":"[]"}`} {
		if action, _ := use(t, set, scope, "mcp_call", bad); action.Run != nil {
			t.Errorf("%s was taken", bad)
		}
	}
	if _, err := set.Tools(8000, true)[1].Prepare(scope, `{"tool":"s__get_thing2"}`); err == nil {
		t.Error("a read-only conversation can call a tool that writes")
	}
}

func TestAFewPlainToolsAreOfferedThemselves(t *testing.T) {
	set := withTools(t, 3, oneArgument)
	if action, out := use(t, set, scope, "s__get_thing1", ""); action.Effect != tools.Reaches || out.Text != "get_thing1{}" {
		t.Errorf("%+v gave %+v", action, out)
	}
	if offered := set.Tools(8000, true); len(offered) != 1 || offered[0].Name != "s__get_thing1" {
		t.Errorf("read-only: %v", offered)
	}
	set = withTools(t, 1, `{"type":"object","properties":{"id":{"type":"string","description":"`+strings.Repeat("long ", 500)+`"}}}`)
	if small, large := set.Tools(8000, false)[0].Name, set.Tools(32000, false)[0].Name; small != "mcp_find" || large != "s__get_thing0" {
		t.Error(small, large)
	}
	expect(t, withTools(t, 1, `{"type":"object","properties":{"next":{"$ref":"#"}}}`), "get_thing0", `{"next":{}}`, tools.OK, `{"next":{}}`)
}

func TestNamesAreValidUniqueAndStable(t *testing.T) {
	long := strings.Repeat("x", 80)
	a, b := &server{Definition: Definition{Name: "1 é"}}, &server{Definition: Definition{Name: "1.é"}}
	for _, name := range []string{"a.b", "a/b", "a_b", "a_b", long + "1", long + "2", "検索", ""} {
		a.tools = append(a.tools, &listing{name: name})
	}
	b.tools = a.tools[:1]
	named := func(servers ...*server) (names []string) {
		for _, e := range catalogue(servers) {
			names = append(names, e.name)
		}
		return names
	}
	first := named(a, b)
	slices.Reverse(a.tools)
	b.tools = []*listing{{name: "a.b"}}
	valid := regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)
	if !slices.Equal(first, named(b, a)) || len(slices.Compact(slices.Clone(first))) != 7 || slices.ContainsFunc(first, func(name string) bool { return !valid.MatchString(name) }) {
		t.Error(first, named(b, a))
	}
}

func TestPortableSchemas(t *testing.T) {
	for given, want := range map[string]string{
		`{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}],"default":null}`: `{"description":"(minimum: 1)","type":"integer"}`,
		`{"type":["string","null"],"enum":["a"],"format":"uri"}`:                    `{"description":"(format: \"uri\")","enum":["a"],"type":"string"}`,
		`{"type":"array","items":{"$ref":"#/$defs/flag"}}`:                          `{"items":{"type":"boolean"},"type":"array"}`,

		`{"type":"array"}`: "", `{"type":"object"}`: "", `true`: "", `{"type":{}}`: "", `{"$ref":"#/$defs/loop"}`: "", `{"$ref":"other.json"}`: "",
		`{"oneOf":[{"type":"string"},{"type":"number"}]}`: "", `{"type":"object","properties":{"a b":{"type":"string"}}}`: "",
	} {
		if want != "" {
			want = `{"properties":{"x":` + want + `},"required":["x"],"type":"object"}`
		}
		got, _ := portable([]byte(`{"type":"object","required":["x","absent"],"$defs":{"flag":{"type":"boolean"},"loop":{"$ref":"#/$defs/loop"}},"properties":{"x":` + given + `}}`))
		if string(got) != want {
			t.Errorf("%s gave %s", given, got)
		}
	}
}

func TestResultsFitTheirShare(t *testing.T) {
	png := &sdk.ImageContent{Data: testenv.PNG(10, 9000)}
	out := output(&sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{Data: []byte("<svg>")}, png, png, &sdk.TextContent{Text: strings.Repeat("é<lode>", 1<<18)}}}, tools.Scope{Tokens: 500, Vision: true})
	if tokens := textsize.EstimateTokens(out.Text); tokens > 500 || tokens < 450 || len(out.Images) != 1 || !strings.Contains(out.Text, "to 2x2000") || !utf8.ValidString(out.Text) || strings.Contains(out.Text, "<lode>") || !strings.Contains(out.Text, "[Cut") {
		t.Errorf("%d tokens, %d images: %s", tokens, len(out.Images), out.Text)
	}
}
