package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools/undo"
)

// ArchiveSession puts a session away, or brings it back.
func ArchiveSession(saved session.Saved, archived bool) (session.Saved, error) {
	store, err := sessionStore()
	switch err := cmp.Or(err, notSubagent(saved)); {
	case err != nil:
		return saved, err
	case saved.Archived && archived:
		return saved, badState("session %s is archived already: `lode sessions restore %[1]s` brings it back", saved.ID)
	case !saved.Archived && !archived:
		return saved, badState("session %s is not archived: `lode sessions --archived` lists those that are", saved.ID)
	}
	moved, err := store.SetArchived(saved, archived)
	return moved, advise(saved, err)
}

// DeleteSession removes a session's journal and its undo records.
func DeleteSession(saved session.Saved) error {
	if err := notSubagent(saved); err != nil {
		return err
	}
	return advise(saved, saved.Delete(func() error {
		// Records that cannot be found from here expire by themselves.
		if header, err := session.ReadHeader(saved.Path); err == nil && IsFolder(header.Root) {
			records, err := undoRecords(header.Root)
			if err != nil {
				return err
			}
			return records.Forget(saved.ID)
		}
		return nil
	}))
}

// BranchSession is [Conversation.Rewind] for a session that is not open, in whichever
// project. It also returns the entry from which the session now goes on.
func BranchSession(ctx context.Context, saved session.Saved, entry int, files bool) (from int, restored undo.Restoration, err error) {
	history, err := Resumable(saved, "")
	if err != nil {
		return 0, restored, err
	}
	records, err := undoRecords(history.Header().Root)
	if err != nil {
		return 0, restored, err
	}
	journal, err := session.Open(saved.Path)
	if err != nil {
		return 0, restored, advise(saved, err)
	}
	defer journal.Close()
	if restored, err = rewind(ctx, records, journal, entry, files); err != nil {
		return 0, restored, err
	}
	return journal.History().Last(session.Branch).Parent, restored, nil
}

// TellSession is [session.Saved.Send], with advice if no task is running.
func TellSession(ctx context.Context, saved session.Saved, m session.Message) error {
	if err := notSubagent(saved); err != nil && m.Turn != session.Abort {
		return err
	}
	err := saved.Send(ctx, m)
	if errors.Is(err, session.ErrNotRunning) && m.Turn != session.Abort {
		return fmt.Errorf("%w, so nothing was sent: `lode run --resume %s TEXT` gives it a new one", err, saved.ID)
	}
	return err
}

// advise says what can be done about a session that is in use.
func advise(saved session.Saved, err error) error {
	if errors.Is(err, session.ErrInUse) {
		return inUse(saved)
	}
	return err
}
