package app

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/term"
)

// ErrSessionState is matched by the error for a step that a session's state does not allow.
var ErrSessionState = errors.New("the session's state does not allow that")

func badState(format string, args ...any) error {
	return errkind.Mark(ErrSessionState, fmt.Errorf(format, args...))
}

// sessionStore holds the user's sessions.
func sessionStore() (session.Store, error) {
	home, err := config.Home()
	return session.Store(sessionsIn(home)), err
}

func sessionsIn(home string) string { return filepath.Join(home, "sessions") }

// FindSession returns the session, of any project, whose id begins with prefix.
func FindSession(prefix string) (session.Saved, error) {
	store, err := sessionStore()
	if err != nil {
		return session.Saved{}, err
	}
	return store.Find(prefix)
}

// Sessions lists those of the project that holds dir, or without a dir all, the latest
// first. A journal too damaged to name its folder is in every project's list. One in which
// nothing has been said, such as that of a client just opened, is in none.
func Sessions(dir string, archived bool) ([]session.Overview, error) {
	store, err := sessionStore()
	if err != nil {
		return nil, err
	}
	list, err := store.List(archived)
	list = slices.DeleteFunc(list, func(o session.Overview) bool { return o.Title == "" && o.Status != session.Damaged })
	if err != nil || dir == "" {
		return list, err
	}
	if err := NeedFolder(dir); err != nil {
		return nil, err
	}
	project, projects := projectOf(dir), map[string]string{}
	return slices.DeleteFunc(list, func(o session.Overview) bool {
		if _, known := projects[o.Root]; !known {
			projects[o.Root] = projectOf(o.Root)
		}
		return o.Root != "" && projects[o.Root] != project
	}), nil
}

// projectOf is the top of the repository that holds dir, or outside one dir itself.
func projectOf(dir string) string { return config.Folders(dir)[0] }

// LatestSession is the project's latest in dir, above it or below it. One in a
// folder beside dir is other work.
func LatestSession(dir string) (session.Saved, error) {
	list, err := Sessions(dir, false)
	if err != nil {
		return session.Saved{}, err
	}
	above := config.Folders(dir)
	for _, o := range list {
		if o.Root != "" && IsFolder(o.Root) && (slices.Contains(above, o.Root) || slices.Contains(config.Folders(o.Root), above[len(above)-1])) {
			return o.Saved, nil
		}
	}
	return session.Saved{}, badState("there is no session to continue in %s: `lode sessions --all` lists those elsewhere", above[len(above)-1])
}

// Resumable returns the conversation of a session that can be taken up from dir.
// The work goes on in its Header's Root, which may be another folder of dir's project.
func Resumable(saved session.Saved, dir string) (session.History, error) {
	if _, err := resumableRoot(saved, dir); err != nil {
		return nil, err
	}
	tree, err := session.Read(saved.Path)
	if err != nil {
		return nil, err
	}
	return tree.Latest(), nil
}

// resumableRoot reads only the journal's first line.
func resumableRoot(saved session.Saved, dir string) (string, error) {
	if err := notSubagent(saved); err != nil {
		return "", err
	}
	if saved.InUse() {
		return "", inUse(saved)
	}
	header, err := session.ReadHeader(saved.Path)
	if err != nil {
		_, fault := session.Read(saved.Path) // which tells an empty journal from a damaged one
		return "", cmp.Or(fault, err)
	}
	switch root := header.Root; {
	case saved.Archived:
		return "", badState("session %s is archived: `lode sessions restore %[1]s` brings it back", saved.ID)
	case !IsFolder(root):
		return "", badState("session %s belongs to %s, which is gone: `lode sessions show %[1]s` still shows it", saved.ID, root)
	case dir != "" && projectOf(root) != projectOf(dir):
		return "", badState("session %s belongs to another project: go there, or add -C %s", saved.ID, term.Quote(root))
	}
	return header.Root, nil
}

func inUse(saved session.Saved) error {
	if saved.Running() {
		return fmt.Errorf("%w: wait for its task, add to it with `lode sessions follow-up %s TEXT`, or stop it with `lode sessions abort %[2]s`", session.ErrInUse, saved.ID)
	}
	return fmt.Errorf("%w: close session %s there first (`lode web` lets go of it some seconds after you leave its page)", session.ErrInUse, saved.ID)
}

// Stats reports on the runs in the user's journals.
func Stats(filter stats.Filter) (stats.Report, error) {
	home, err := config.Home()
	if err != nil {
		return stats.Report{}, err
	}
	return stats.Read(sessionsIn(home), filter)
}

// notSubagent refuses a step that only a session of its own can take.
func notSubagent(saved session.Saved) error {
	if saved.Parent() == "" {
		return nil
	}
	return badState("%s is a subagent, which can only be read or aborted: name its session, %s", saved.ID, saved.Parent())
}
