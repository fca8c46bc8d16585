package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"sync"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/erase"
)

// Erase overwrites the texts of facts, given by id, if the session recalled one of them or was learned from.
// It takes them out of what the user, the model and the memory said, and leaves what tools read and wrote.
//
// The journal keeps its length and its every line stays valid, so a process may be appending to it meanwhile.
func (s Saved) Erase(facts map[string]string, learnedFrom bool) error {
	err := disk.Overwrite(s.Path, func(journal []byte) {
		var texts []string
		for id, text := range facts {
			if learnedFrom || bytes.Contains(journal, []byte(`"`+id+`"`)) {
				texts = append(texts, text)
			}
		}
		if texts == nil {
			return
		}
		passages := erase.Find(texts)
		for line := range bytes.Lines(journal) {
			var e struct {
				Kind Kind
				Step Step
			}
			_ = json.Unmarshal(line, &e) // a torn line has no kind, and is erased from too
			if slices.Contains([]Kind{Start, Setup, Context, Result, Test, Action, Deferred}, e.Kind) {
				continue
			}
			for _, m := range spokenField().FindAllSubmatch(line, -1) {
				if e.Step == Remember && learnedFrom { // it quotes them, in parts
					erase.All(m[1])
				}
				passages.From(m[1])
				passages.From(m[2])
			}
		}
	})
	if errors.Is(err, fs.ErrNotExist) { // it was deleted meanwhile
		return nil
	}
	return err
}

// spokenField finds the JSON strings that hold words, and lists of them.
var spokenField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:text|reasoning|thinking|brief|query|notes|answer)":"(` + erase.Inside + `)|"notes":\[((?:"` + erase.Inside + `",?)*)`)
})
