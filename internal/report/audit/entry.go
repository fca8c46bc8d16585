package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/textsize"
)

// Entry is one line. [Log.Write] redacts and shortens its text.
type Entry struct {
	Type    string `json:"type"`
	Session string `json:"session,omitempty"`
	Parent  string `json:"parent,omitempty"` // of a subagent's session
	Call    string `json:"call_id,omitempty"`

	Tool        string            `json:"tool,omitempty"`
	Effect      string            `json:"effect,omitempty"`
	Subject     string            `json:"subject,omitempty"`
	Arguments   map[string]string `json:"arguments,omitempty"` // see [Arguments]
	Unsandboxed bool              `json:"unsandboxed,omitempty"`

	Model     string    `json:"model,omitempty"`
	Step      string    `json:"step,omitempty"`
	Usage     llm.Usage `json:"usage,omitzero"`
	Retries   int       `json:"retries,omitempty"`
	Fallbacks int       `json:"fallbacks,omitempty"`

	Status   string `json:"status,omitempty"`
	By       string `json:"by,omitempty"`
	Mode     string `json:"mode,omitempty"`
	Always   bool   `json:"always,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Kept     string `json:"kept,omitempty"`
	Reason   string `json:"reason,omitempty"`
	ExitCode int    `json:"exit_code,omitempty"`
	Bytes    int    `json:"bytes,omitempty"` // of a result
	Millis   int64  `json:"ms,omitempty"`
}

// The limits on an entry's text, in bytes.
const (
	maxSubject, maxValue, maxName = 4096, 512, 128
	maxArguments                  = 16
	// overlap is how far past a limit secrets are sought, so that a cut leaves no part of one.
	overlap = 20 << 10
)

// Arguments flattens a call's JSON to names such as "a.b.0", with their values
// decoded: JSON's escapes would hide a secret's shape. It gives only the size of
// what is not an object, and of the text that is to go into a file.
func Arguments(text string) map[string]string {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return map[string]string{"malformed": size(text)}
	}
	flat := map[string]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				add(strings.TrimPrefix(textsize.Head(name, maxName)+"."+key, "."), value[key])
			}
		case []any:
			for i, element := range value {
				add(textsize.Head(name, maxName)+"."+strconv.Itoa(i), element)
			}
		default:
			switch {
			case len(flat) >= maxArguments:
				flat["…"] = "more were left out"
			case name == "content" || strings.HasSuffix(name, "old_text") || strings.HasSuffix(name, "new_text"):
				flat[name] = size(fmt.Sprint(value))
			default:
				flat[name] = fmt.Sprint(value)
			}
		}
	}
	add("", object)
	return flat
}

func size(text string) string { return fmt.Sprintf("[%d bytes]", len(text)) }

func (l *Log) clean(e Entry) Entry {
	e.Rule = l.redact(e.Rule, maxValue)
	e.Subject, e.Reason, e.Tool = l.redact(e.Subject, maxSubject), l.redact(e.Reason, maxValue), l.redact(e.Tool, maxName)
	// Providers' ids for calls are as random as keys, and must still match from line to line.
	e.Call, e.Model = textsize.Head(e.Call, maxName), textsize.Head(e.Model, maxName)
	arguments := map[string]string{}
	for name, value := range e.Arguments {
		name = l.redact(name, maxName)
		// A name such as "password" makes any value a secret, so the name is tried with a made-up one.
		if len(secret.Finder{}.Find(strings.TrimRight(name, ".0123456789")+"=abc12345")) > 0 {
			value = secret.Mask
		}
		arguments[name] = l.redact(value, maxValue)
	}
	e.Arguments = arguments
	return e
}

func (l *Log) redact(text string, limit int) string {
	var out strings.Builder
	end, done := min(len(text), limit), 0
	for _, found := range l.secrets.Find(text[:min(len(text), limit+overlap)]) {
		if found.Start < end {
			out.WriteString(text[done:found.Start] + secret.Mask)
			done = found.End
		}
	}
	if done < end {
		out.WriteString(strings.ToValidUTF8(text[done:end], ""))
	}
	if max(done, end) < len(text) {
		out.WriteString("… " + size(text))
	}
	return out.String()
}
