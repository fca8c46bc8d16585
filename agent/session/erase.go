package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/erase"
)

// Erase overwrites the texts of facts, given by id, if the session recalled one of them or was learned from.
// It takes them out of all that was said, and of what tools were given and gave back, also in the subagents' journals.
//
// A journal keeps its length and its every line stays valid, so a process may be appending to it meanwhile.
func (s Saved) Erase(facts map[string]string, learnedFrom bool) error {
	var texts []string
	err := disk.Overwrite(s.Path, func(journal []byte) {
		for id, text := range facts {
			if learnedFrom || bytes.Contains(journal, []byte(`"`+id+`"`)) || bytes.Contains(journal, []byte(id+" ")) {
				texts = append(texts, text)
			}
		}
		if texts != nil {
			eraseFrom(journal, erase.Find(texts), learnedFrom)
		}
	})
	if errors.Is(err, fs.ErrNotExist) { // it was deleted meanwhile
		return nil
	}
	err = errors.Join(err, os.RemoveAll(s.store().CachePath()))
	if texts == nil {
		return err
	}
	children, _ := os.ReadDir(subagentsOf(s.Path)) // there may be none
	for _, child := range children {
		if filepath.Ext(child.Name()) == extension {
			path := filepath.Join(subagentsOf(s.Path), child.Name())
			err = errors.Join(err, disk.Overwrite(path, func(journal []byte) { eraseFrom(journal, erase.Find(texts), false) }))
		}
	}
	return err
}

func eraseFrom(journal []byte, passages erase.Passages, learnedFrom bool) {
	filesAltered := false
	for line := range bytes.Lines(journal) {
		var e struct {
			Kind Kind
			Step Step
		}
		_ = json.Unmarshal(line, &e) // a torn line has no kind, and is erased from too
		for _, m := range erasable().words.FindAllSubmatch(line, -1) {
			if e.Step == Remember && learnedFrom && string(m[1]) != "arguments" { // it quotes them, in parts
				erase.All(m[2])
			}
			if !passages.From(m[2]) && !passages.From(m[3]) {
				continue
			}
			if e.Kind == Deferred { // an approval of the action as it was must not let it run with asterisks
				erase.All(m[2])
			}
			filesAltered = filesAltered || e.Kind == Result || e.Kind == Context || string(m[1]) == "arguments" || string(m[1]) == "attached"
		}
	}
	if !filesAltered {
		return
	}
	// The model now knows some file with asterisks in it. With every checksum wrong, it reads a file before it writes it.
	for _, sums := range erasable().sums.FindAll(journal, -1) {
		for i, b := range sums {
			if '0' <= b && b <= '9' {
				sums[i] = '1'
			}
		}
	}
}

// erasable finds the JSON strings that hold words and lists of them, and the checksums of what the model has seen.
var erasable = sync.OnceValue(func() (p struct{ words, sums *regexp.Regexp }) {
	const names = "text|reasoning|thinking|brief|query|notes|answer|arguments|attached|failures|title|task|markdown|reason"
	p.words = regexp.MustCompile(`"(` + names + `)":"(` + erase.Inside + `)|"notes":\[((?:"` + erase.Inside + `",?)*)`)
	p.sums = regexp.MustCompile(`"sum":"\w+|"sums":\[[\d,]*`)
	return p
})
