package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/tools"
)

const progressEvery = time.Second / 2

// work shows calls, retrievals and test runs, the agent's own or a subagent's.
func (v *view) work(subagent string, ev event.Event) {
	test := cardKey{subagent, "test", ""}
	switch e := ev.(type) {
	case event.Retrieving:
		v.beginRetrieval()
	case event.Retrieved:
		v.retrieved(e)
	case event.ToolCall:
		v.begin(cardKey{subagent, "call", e.ID}, v.cardFor(e))
	case event.ToolResult:
		v.result(cardKey{subagent, "call", e.ID}, e)
	case event.Testing:
		v.begin(test, card{Title: e.Command, Kind: sdk.ToolKindExecute})
	case event.TestResult:
		v.finish(test, e.Status == event.TestPassed, sdk.WithUpdateContent(verbatim(strings.TrimSpace(console.Verdict(e)+"\n"+e.Failures))))
	}
}

func (v *view) cardFor(call event.ToolCall) card {
	subject := cmp.Or(call.Subject, session.Subject(llm.Call{Arguments: call.Arguments}))
	c := card{Title: strings.TrimSpace(call.Name + " " + subject), Kind: kindOf(call)}
	if json.Valid([]byte(call.Arguments)) {
		c.RawInput = json.RawMessage(call.Arguments)
	}
	var args struct {
		Path      string
		StartLine int `json:"start_line"`
	}
	_ = json.Unmarshal(c.RawInput, &args) // the result says what is wrong with them
	switch {
	case call.Diff != "":
		var line int
		c.Content, line = diffs(v.path(subject), call)
		c.Locations = []sdk.ToolCallLocation{v.location(subject, line)}
	case c.Kind == sdk.ToolKindExecute && subject != "":
		c.Title = subject
	case v.isElsewhere(args.Path):
	case args.Path != "" && (c.Kind == sdk.ToolKindRead || c.Kind == sdk.ToolKindEdit):
		c.Locations = []sdk.ToolCallLocation{v.location(args.Path, args.StartLine)}
	}
	return c
}

// isElsewhere tells another repository's file, REPO:PATH with or without a commit, which the editor cannot open.
func (v *view) isElsewhere(name string) bool {
	if !strings.Contains(name, ":") {
		return false
	}
	_, err := os.Lstat(v.path(name))
	return err != nil
}

func kindOf(call event.ToolCall) sdk.ToolKind {
	switch {
	case call.Name == "read" || call.Name == "skill":
		return sdk.ToolKindRead
	case call.Name == "search" || call.Name == "grep" || call.Name == "find":
		return sdk.ToolKindSearch
	case call.Name == "edit" || call.Name == "write" || call.Effect == tools.Changes:
		return sdk.ToolKindEdit
	case call.Name == "bash" || call.Effect == tools.Executes:
		return sdk.ToolKindExecute
	case call.Name == "task":
		return sdk.ToolKindThink
	case call.Effect == tools.Reaches:
		return sdk.ToolKindFetch
	}
	return sdk.ToolKindOther
}

func (v *view) result(key cardKey, e event.ToolResult) {
	c, text := v.cards[key], e.Outcome()
	if c == nil {
		return
	}
	switch {
	case e.Refusal.ByUser:
		text = "You declined this."
	case e.Name == "task":
		text = plainReports(text)
	case e.Name == "skill" && strings.HasPrefix(text, "<lode>"):
		_, text, _ = strings.Cut(text, "</lode>\n")
	case e.Status == tools.OK && len(c.Content) > 0: // the diff says it all, but for warnings
		_, text, _ = strings.Cut(text, "\n")
	}
	v.finish(key, e.Status == tools.OK, sdk.WithUpdateContent(append(verbatim(text), c.Content...)))
}

func retrievalKey() cardKey { return cardKey{of: "retrieval"} }

func (v *view) beginRetrieval() {
	v.begin(retrievalKey(), card{Title: "Retrieve code", Kind: sdk.ToolKindSearch})
	v.progressed = time.Now()
}

// progress shows slow work on the index, in the retrieval that waits for it.
func (v *view) progress(what string, done, total int64) {
	v.locked(func() {
		if total > 0 && time.Since(v.progressed) >= progressEvery {
			v.progressed = time.Now()
			v.change(retrievalKey(), sdk.WithUpdateTitle(title(fmt.Sprintf("Retrieve code: %s, %d%%", what, 100*done/total))))
		}
	})
}

func (v *view) retrieved(e event.Retrieved) {
	if v.cards[retrievalKey()] == nil {
		v.beginRetrieval()
	}
	var files, lines []string
	locations := []sdk.ToolCallLocation{}
	for _, place := range e.Places {
		if !slices.Contains(files, place.Path) {
			files = append(files, place.Path)
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", place.Path, place.StartLine, place.EndLine, place.Symbol)))
		locations = append(locations, v.location(place.Path, place.StartLine))
	}
	v.finish(retrievalKey(), true, sdk.WithUpdateTitle(title("Retrieved "+cmp.Or(strings.Join(files, ", "), "no new code"))),
		sdk.WithUpdateLocations(locations), sdk.WithUpdateContent(verbatim(strings.Join(lines, "\n"))))
}

func (v *view) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(v.root, name)
}

func (v *view) location(name string, line int) sdk.ToolCallLocation {
	if line < 1 {
		return sdk.ToolCallLocation{Path: v.path(name)}
	}
	return sdk.ToolCallLocation{Path: v.path(name), Line: new(int64(line))}
}
