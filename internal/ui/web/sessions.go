package web

import (
	"cmp"
	"mime"
	"net/http"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/inspect"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/report/transcript"
)

// sessions serves the saved ones, which a chat of this server may have open.
type sessions struct {
	base  baseDir
	chats *chats
	mask  *keyMask
}

type sessionListing struct {
	session.Overview
	Chat      string `json:"chat,omitempty"`      // that has it open here
	Elsewhere bool   `json:"elsewhere,omitempty"` // another process has it open
}

func (s sessions) listing(o session.Overview) sessionListing {
	if c := s.chats.holding(o.ID); c != nil {
		return sessionListing{Overview: o, Chat: c.id}
	}
	return sessionListing{Overview: o, Elsewhere: o.InUse()}
}

func (s sessions) list(r request) (any, error) {
	dir, err := s.base.folder(r.query("dir"))
	if err != nil {
		return nil, err
	}
	archived := cmp.Or(r.query("archived"), "false")
	if archived != "true" && archived != "false" {
		return nil, badRequest("archived must be true or false, and not %q", archived)
	}
	overviews, err := app.Sessions(dir, archived == "true")
	list := []sessionListing{}
	for _, o := range overviews {
		list = append(list, s.listing(o))
	}
	return object{"sessions": list}, err
}

// journal is the route's, without reading again what an open chat has read.
func (s sessions) journal(r request) (inspect.Journal, error) {
	saved, err := r.session()
	if err != nil {
		return inspect.Journal{}, err
	}
	if c := s.chats.holding(saved.ID); c != nil {
		if tree := c.Tree(saved.ID); tree != nil {
			return inspect.Journal{Saved: saved, Tree: tree}, nil
		}
	}
	return inspect.Read(saved)
}

func (s sessions) show(r request) (any, error) {
	j, err := s.journal(r)
	if err != nil {
		return nil, err
	}
	return object{"session": s.listing(j.Saved.Overview()), "branches": nonNil(j.Tree.Limbs()), "usage": j.Tree.Usage()}, nil
}

func (s sessions) usage(r request) (any, error) {
	j, err := s.journal(r)
	if err != nil {
		return nil, err
	}
	return stats.Itemise(j.Tree), nil
}

// release closes the chat that has the route's session open, unless it is at work.
func (s sessions) release(r request) (session.Saved, error) {
	saved, err := r.session()
	if err != nil {
		return saved, err
	}
	if c := s.chats.holding(saved.ID); c != nil && c.State().Busy {
		return saved, failure(http.StatusConflict, "session %s is at work: wait for it, or stop it", saved.ID)
	} else if c != nil {
		s.chats.close(c)
	}
	return saved, nil
}

func (s sessions) delete(r request) (any, error) {
	saved, err := s.release(r)
	if err != nil {
		return nil, err
	}
	return nil, app.DeleteSession(saved)
}

func (s sessions) archive(r request) (any, error) {
	saved, err := s.release(r)
	if err == nil {
		_, err = app.ArchiveSession(saved, true)
	}
	return nil, err
}

func restoreSession(r request) (any, error) {
	saved, err := r.session()
	if err == nil {
		_, err = app.ArchiveSession(saved, false)
	}
	return nil, err
}

type branchBody struct {
	Entry        int  `json:"entry"`
	RestoreFiles bool `json:"restore_files"`
}

func (s sessions) branch(r request, body branchBody) (any, error) {
	j, err := r.journal()
	if err == nil {
		err = j.Tree.Check(body.Entry)
	}
	if err == nil {
		_, err = s.release(r)
	}
	if err != nil {
		return nil, err
	}
	from, restored, err := app.BranchSession(r.Context(), j.Saved, body.Entry, body.RestoreFiles)
	answer := object{"from": from, "restored": restored}
	if e := j.Tree[body.Entry-1]; e.Kind == session.Task || e.Kind == session.Steer {
		answer["draft"], answer["images"], answer["files"] = e.Text, nonNil(e.Images), nonNil(e.Files)
	}
	return answer, orStatus(http.StatusConflict, err)
}

func (s sessions) export(r request) (any, error) {
	j, err := r.journal()
	if err != nil {
		return nil, err
	}
	var data []byte
	format := cmp.Or(r.query("format"), "html")
	switch format {
	case "html":
		data = transcript.Of(j.Tree.Latest()).HTML()
	case "jsonl":
		data, err = transcript.JSONLines(j.Tree)
	default:
		err = badRequest("format must be html or jsonl, and not %q", format)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		name := "lode-" + j.Saved.ID + "." + format
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		// Served as a page, it would have the client's origin.
		send(w, http.StatusOK, "application/octet-stream", []byte(s.mask.hide(string(data))))
	}), err
}
