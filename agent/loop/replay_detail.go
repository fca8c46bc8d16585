package loop

import (
	"encoding/json"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools/undo"
)

// What an entry's Detail holds, for [Replay] alone. That of a Test entry is a TestResult.
type (
	keptDone struct {
		Changes []undo.Change `json:"changes,omitempty"`
		Test    *TestResult   `json:"test,omitempty"`
	}
	keptSubagent struct {
		Calls  int    `json:"calls"`
		Answer string `json:"answer,omitempty"`
	}
)

func keep(event any) json.RawMessage {
	data, _ := json.Marshal(event) // it is of words and numbers
	return data
}

// kept is the zero value for an entry that has no Detail.
func kept[T any](e session.Entry) (event T) {
	_ = json.Unmarshal(e.Detail, &event) // the entry's other fields stand in
	return event
}

// brief leaves out the failures, which a Test entry has as its Text.
func brief(result *TestResult) *TestResult {
	if result == nil {
		return nil
	}
	short := *result
	short.Failures = ""
	return &short
}
