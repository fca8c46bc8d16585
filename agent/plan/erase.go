package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/erase"
)

// erased stands in a plan for words that were taken out. Asterisks would be read as Markdown, or as a check's pattern.
const erased = "(forgotten)"

// Erase takes words out of the plans in dir. textsOf gives those for a plan's project.
func Erase(dir string, textsOf func(root string) []string) error {
	all := Store{dir: dir}
	ids, err := all.ids("")
	for _, id := range ids {
		p, unread := all.read(id)
		if unread != nil { // it is just being made, or no command can show it
			continue
		}
		if texts := textsOf(p.Root); len(texts) > 0 {
			err = errors.Join(err, Store{dir, p.Root}.erase(p, erase.Find(texts)))
		}
	}
	return err
}

// erase holds the plan only if it has the words, so that an unrelated one that is running is not in the way.
func (s Store) erase(p Plan, words erase.Passages) error {
	before, _ := s.read(p.ID)
	if revisions, err := s.without(&p, words); err != nil || len(revisions) == 0 && reflect.DeepEqual(p, before) {
		return err
	}
	h, err := s.holdAny(p.ID)
	if err != nil {
		return err
	}
	defer h.release()
	revisions, err := s.without(&h.Plan, words)
	for path, text := range revisions {
		err = errors.Join(err, disk.WriteAtomic(path, true, text))
	}
	return errors.Join(err, h.write())
}

// without takes the words out of p, and gives the new texts of its revisions by their paths.
func (s Store) without(p *Plan, words erase.Passages) (map[string][]byte, error) {
	fields, revisions := []*string{&p.Task}, map[string][]byte{}
	for i := range p.Requests {
		fields = append(fields, &p.Requests[i])
	}
	for i := range p.Questions {
		q := &p.Questions[i]
		fields = append(fields, &q.Text, &q.Answer)
		for j := range q.Options {
			fields = append(fields, &q.Options[j])
		}
	}
	for i := 0; p.Run != nil && i < len(p.Run.Milestones); i++ {
		m := &p.Run.Milestones[i]
		fields = append(fields, &m.Title, &m.Check, &m.Reason)
	}
	for i := range p.Revisions {
		revision, path := &p.Revisions[i], s.revisionPath(p.ID, i+1)
		fields = append(fields, &revision.Title)
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading plan %s: %w", p.ID, err)
		}
		text := []byte(words.Replace(string(old), erased))
		if slices.Equal(text, old) {
			continue
		}
		revisions[path] = text
		if revision.SHA256 == checksum(old) { // one that was tampered with stays damaged
			revision.SHA256 = checksum(text)
		}
	}
	for _, field := range fields {
		*field = words.Replace(*field, erased)
	}
	return revisions, nil
}
