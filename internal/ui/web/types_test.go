package web

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/chat/complete"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/report/inspect"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

var update = flag.Bool("update", false, "rewrite the client's types.js files")

// typedefs gives a JSDoc name to samples of what the server sends. A sample is a struct, an event or an object.
// The stream adds fields to some events, so theirs are filled in far enough to get those.
// A field is optional if it has omitempty or omitzero, or if one of the samples lacks it.
type typedefs map[string][]any

// clientTypes has the types.js of each folder of static.
func clientTypes() map[string]typedefs {
	const diff = "@@ -1 +1 @@\n-a\n+b\n"
	var renderer partialRenderer
	return map[string]typedefs{
		"lib": {
			"Answer": {command.Answer{}}, "Approval": {approve.Request{}}, "Change": {undo.Change{}}, "Changes": {changesView{}},
			"Choice": {command.Choice{}}, "Completion": {complete.Completion{}}, "FileChange": {changeView{}}, "Found": {searchView{}},
			"Image": {llm.Image{}}, "Pasted": {session.File{}}, "Limb": {session.Limb{}}, "Listing": {chatListing{}}, "Outcome": {undo.Outcome{}},
			"Page": {snapshot{}.page(0)}, "Place": {event.Place{}}, "Preview": {preview{}}, "Result": {resultView{}},
			"Session": {sessionListing{}}, "SearchModes": {modesView{}}, "Usage": {llm.Usage{}},

			"Began":         {chat.Began{}},
			"ClientRequest": {command.Request{}},
			"Compacted":     {event.Compacted{}},
			"Decided":       {event.Decided{}},
			"Discarded":     {event.Discarded{}},
			"Done":          {event.Done{}},
			"Entered":       {chat.Entered{}},
			"Hello":         {hello("")},
			"Milestone":     {plan.Progress{}},
			"Nested":        {event.Nested{Event: event.Done{}}},
			"Notice":        {event.Notice{}},
			"Output":        {command.Output{}, command.Output{Markdown: "a", Diff: diff, Results: []retrieve.Result{{}}}},
			"Plan":          {plan.Report{}},
			"Question":      {command.Question{}, command.Question{Approval: &approve.Request{Diff: diff}}},
			"Reasoning":     {event.Reasoning{}},
			"Recalled":      {memory.Recalled{}, memory.Recalled{Facts: make([]memory.Fact, 1)}},
			"Remembered":    {memory.Remembered{}, memory.Remembered{Error: "a"}},
			"Replied":       {event.Replied{}},
			"Requesting":    {event.Requesting{}},
			"Reset":         {(&cursor{seq: -1}).catchUp(snapshot{})[0]},
			"Retrieved":     {event.Retrieved{}},
			"Retrieving":    {event.Retrieving{}},
			"Said":          {event.Said{}},
			"Settled":       {chat.Settled{}},
			"Shell":         {chat.Shell{}},
			"Snipped":       {event.Snipped{}},
			"Started":       {event.Started{}},
			"State":         {chat.State{}},
			"Steered":       {event.Steered{}},
			"Streaming":     {renderer.next(partial{1, "reasoning", "a"}), renderer.next(partial{2, "text", "a"})},
			"Subagent":      {event.Subagent{}},
			"Summary":       {event.Summary{}, event.Summary{Room: &session.Room{}}},
			"TestProgress":  {event.TestProgress{}},
			"TestResult":    {event.TestResult{}},
			"Testing":       {event.Testing{}},
			"Text":          {event.Text{Text: "a"}},
			"ToolCall":      {event.ToolCall{}, event.ToolCall{Diff: diff}},
			"ToolResult":    {event.ToolResult{Status: tools.Denied}, event.ToolResult{Name: "find", Status: tools.OK, Text: "a\n<lode>b</lode>"}},
		},
		"debug": {
			"Branch": {inspect.Branch{}}, "Budget": {inspect.Context{}}, "Call": {llm.Call{}}, "Change": {inspect.Change{}},
			"Message": {inspect.Message{}}, "Parts": {session.Fill{}}, "Payload": {inspect.Payload{}}, "Request": {requestView{}},
			"Retrieval": {inspect.Retrieval{}}, "Round": {inspect.Round{}}, "Span": {inspect.Span{}}, "Stored": {inspect.Stored{}},
			"Summary": {inspect.Summary{}}, "Trace": {inspect.Trace{}}, "TraceEvent": {inspect.Event{}}, "Turn": {inspect.Turn{}},
			"Wire": {inspect.Wire{}},
		},
		"usage": {"Bill": {stats.Bill{}}, "Figures": {stats.Figures{}}, "Request": {stats.Request{}}},
	}
}

// nullLists are the structs whose lists may be null, which reflection cannot tell.
var nullLists = []reflect.Type{reflect.TypeFor[event.Done](), reflect.TypeFor[undo.Restoration]()}

func TestTheClientsTypesAreThoseOfTheServer(t *testing.T) {
	all := clientTypes()
	for folder := range all {
		file, want := path.Join("static", folder, "types.js"), newJSDoc(all, folder).file()
		if *update {
			if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(file); string(got) != want {
			t.Errorf("%s is stale (%v): run go test ./internal/ui/web -update, and then .ci/node .ci/typecheck", file, err)
		}
	}
}

// jsDoc writes one types.js.
type jsDoc struct {
	own   typedefs
	names map[reflect.Type]string // any other struct is written out where it is used
}

func newJSDoc(all map[string]typedefs, folder string) jsDoc {
	d := jsDoc{all[folder], map[reflect.Type]string{
		reflect.TypeFor[time.Time]():           "string",
		reflect.TypeFor[[]byte]():              "string",
		reflect.TypeFor[json.RawMessage]():     "unknown",
		reflect.TypeFor[object]():              "ChatEvent",
		reflect.TypeFor[command.Form]():        oneOf(command.Approve, command.Choose, command.Line, command.Secret, command.Edit),
		reflect.TypeFor[command.Action]():      oneOf(command.Copy, command.Draft, command.Hotkeys, command.Quit),
		reflect.TypeFor[event.SubagentState](): oneOf(event.SubagentQueued, event.SubagentRunning, event.SubagentEnded),
	}}
	for _, from := range []string{"lib", folder} {
		for name, samples := range all[from] {
			if from != folder {
				name = `import("../lib/types.js").` + name
			}
			if t := reflect.TypeOf(samples[0]); t.Kind() == reflect.Struct {
				d.names[t] = name
			}
		}
	}
	return d
}

func oneOf[T ~string](values ...T) string {
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, fmt.Sprintf("%q", value))
	}
	return strings.Join(quoted, " | ")
}

func (d jsDoc) file() string {
	var out strings.Builder
	out.WriteString("// Code generated by `go test ./internal/ui/web -update` from what the server sends. DO NOT EDIT.\n")
	var events []string
	for _, name := range slices.Sorted(maps.Keys(d.own)) {
		fields := d.merge(d.own[name])
		if _, isEvent := fields["type"]; isEvent {
			events = append(events, name)
		}
		fmt.Fprintf(&out, "\n/**\n * @typedef {object} %s\n", name)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			f := fields[key]
			if f.optional {
				key = "[" + key + "]"
			}
			fmt.Fprintf(&out, " * @property {%s} %s\n", f.jsType, key)
		}
		out.WriteString(" */\n")
	}
	if events != nil {
		fmt.Fprintf(&out, "\n/**\n * @typedef {import(\"./chat.js\").Link\n *   | %s} ChatEvent\n */\n", strings.Join(events, "\n *   | "))
	}
	return out.String() + "\nexport {};\n"
}

type jsField struct {
	jsType   string
	optional bool
}

func (d jsDoc) merge(samples []any) map[string]jsField {
	merged, seen := map[string]jsField{}, map[string]int{}
	for _, sample := range samples {
		for key, f := range d.sampleFields(sample) {
			seen[key]++
			f.optional = f.optional || seen[key] < len(samples)
			merged[key] = f
		}
	}
	return merged
}

func (d jsDoc) sampleFields(sample any) map[string]jsField {
	fields := map[string]jsField{}
	sent, isObject := sample.(object)
	if _, encodesItself := sample.(json.Marshaler); !isObject && !encodesItself {
		fields = d.structFields(reflect.TypeOf(sample))
	}
	if ev, isEvent := sample.(event.Event); isEvent {
		sent = record{event: ev}.forPage()
		delete(sent, "seq")
	}
	for key, value := range sent {
		if key == "type" {
			fields[key] = jsField{jsType: fmt.Sprintf("%q", value)}
		} else if _, known := fields[key]; !known {
			fields[key] = jsField{jsType: d.typeOf(reflect.TypeOf(value))}
		}
	}
	return fields
}

// structFields follows encoding/json: an embedded struct gives its fields, unless the outer one has their names.
func (d jsDoc) structFields(t reflect.Type) map[string]jsField {
	fields, own := map[string]jsField{}, map[string]jsField{}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Pointer:
			for key, inner := range d.structFields(f.Type.Elem()) {
				fields[key] = jsField{inner.jsType, true}
			}
		case f.Anonymous && name == "":
			maps.Copy(fields, d.structFields(f.Type))
		case name != "" && name != "-":
			field := jsField{d.typeOf(f.Type), strings.Contains(options, "omit")}
			if f.Type.Kind() == reflect.Slice && slices.Contains(nullLists, t) {
				field.jsType += " | null"
			}
			own[name] = field
		}
	}
	maps.Copy(fields, own)
	return fields
}

func (d jsDoc) typeOf(t reflect.Type) string {
	if name, named := d.names[t]; named {
		if t.Implements(reflect.TypeFor[event.Event]()) { // inside another value, an event has no type
			return fmt.Sprintf(`Omit<%s, "type">`, name)
		}
		return name
	}
	switch t.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Interface:
		return "unknown"
	case reflect.Pointer:
		return d.typeOf(t.Elem())
	case reflect.Slice, reflect.Array:
		return d.typeOf(t.Elem()) + "[]"
	case reflect.Map:
		return "Record<string, " + d.typeOf(t.Elem()) + " | undefined>"
	case reflect.Struct:
		var parts []string
		fields := d.structFields(t)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			f := fields[key]
			if f.optional {
				key += "?"
			}
			parts = append(parts, key+": "+f.jsType)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "number"
	}
}
