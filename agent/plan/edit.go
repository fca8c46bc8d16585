package plan

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/tools/permission"
)

// accept is Parse, less the plans whose checks could never run.
func (s Store) accept(text string) (Document, error) {
	d, err := Parse(text)
	for i, m := range d.Milestones {
		if m.Check == "COMMAND" {
			err = errors.Join(err, fmt.Errorf("milestone %d still has the form's check: write a command, or Check: none", i+1))
		}
		if why := permission.Destructive(s.root, m.Check); why != "" {
			err = errors.Join(err, fmt.Errorf("milestone %d has a check that no mode allows: %s", i+1, why))
		}
	}
	return d, err
}

// adopt makes d the latest revision, unless it is that already.
func (h *held) adopt(d Document, author string) error {
	last, err := h.store.report(h.Plan, len(h.Revisions))
	if err != nil || last.Document == nil || last.Document.Text != d.Text {
		path := h.store.revisionPath(h.ID, len(h.Revisions)+1)
		if err = disk.WriteAtomic(path, true, []byte(d.Text)); err == nil {
			err = os.Chmod(path, 0o400)
		}
		if err != nil {
			return fmt.Errorf("saving plan %s: %w", h.ID, err)
		}
		h.Revisions = append(h.Revisions, Revision{d.Title, author, time.Now().UTC(), checksum([]byte(d.Text))})
	} else if h.State == Stopped {
		return nil
	}
	h.State, h.Requests, h.Questions = Ready, nil, nil
	return h.save()
}

// unsaved is the file for a text that failed to become the revision after base.
func (s Store) unsaved(id string, base int) string {
	return s.path(id, fmt.Sprintf("unsaved-%d.md", base))
}

// Editable returns the text for an editor to start from, and the base to pass
// to [Store.Edit]. It is an edit that was refused, or else the latest revision, or a form.
func (s Store) Editable(prefix string) (text string, base int, err error) {
	h, err := s.hold(prefix)
	if err != nil {
		return "", 0, err
	}
	defer h.release()
	base = len(h.Revisions)
	if kept, err := os.ReadFile(s.unsaved(h.ID, base)); err == nil {
		return string(kept), base, nil
	}
	last, err := s.report(h.Plan, base)
	if err != nil {
		return "", 0, err
	}
	return last.text(), base, nil
}

// HasRefused reports whether an edit of that revision of the plan was refused, and is kept.
func (s Store) HasRefused(id string, base int) bool {
	_, err := os.Stat(s.unsaved(id, base))
	return err == nil
}

// DiscardRefused removes that edit, so that the next begins with the plan itself.
func (s Store) DiscardRefused(id string, base int) error { return os.RemoveAll(s.unsaved(id, base)) }

// text is that of the revision, or without one the form.
func (r Report) text() string {
	if r.Document == nil {
		return fill("form", nil) + "\n"
	}
	return r.Document.Text
}

// Edit saves the user's text, in any encoding, as a new revision if it differs
// from the last. base is the number of revisions that there were when the editing
// began. A text that is refused is kept, and the error says where.
func (s Store) Edit(prefix string, base int, raw []byte) (Report, error) {
	p, err := s.Find(prefix)
	if err != nil {
		return Report{}, err
	}
	text, _, ok := textfile.Decode(raw)
	switch {
	case len(raw) > MaxBytes:
		return Report{}, refusef("the plan is longer than the limit of %d KB", MaxBytes>>10)
	case !ok:
		return Report{}, refusef("the edited plan is not text")
	}
	report, err := s.edit(p.ID, base, string(text))
	kept := s.unsaved(p.ID, base)
	switch {
	case err == nil:
		_ = os.Remove(kept) // mostly there is none
	case len(bytes.TrimSpace(text)) > 0 && disk.WriteAtomic(kept, true, text) == nil:
		err = fmt.Errorf("%w\nThe plan is unchanged, and your text is kept in %s", err, kept)
	}
	return report, err
}

func (s Store) edit(id string, base int, text string) (Report, error) {
	h, err := s.hold(id)
	if err != nil {
		return Report{}, err
	}
	defer h.release()
	if base != len(h.Revisions) {
		return Report{}, refusef("plan %s got revision %d while you were editing", id, len(h.Revisions))
	}
	d, err := s.accept(text)
	if last, unread := s.report(h.Plan, base); unread == nil && d.Text == last.text() {
		return s.report(h.Plan, 0)
	}
	if err != nil {
		return Report{}, refusef("the edit is not a plan yet; mend it with `lode plan edit %s`:\n%w", id, err)
	}
	if err := h.adopt(d, "user"); err != nil {
		return Report{}, err
	}
	return s.report(h.Plan, 0)
}

// Cancel closes a plan. What its run has changed stays.
func (s Store) Cancel(prefix string) (Plan, error) {
	h, err := s.hold(prefix)
	if err != nil {
		return Plan{}, err
	}
	defer h.release()
	h.State = Cancelled
	err = h.save()
	return h.Plan, err
}
