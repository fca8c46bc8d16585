package web

import (
	"cmp"
	"mime"
	"net/http"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/report/transcript"
)

type sessionListing struct {
	session.Overview
	Chat      string `json:"chat,omitempty"`      // that has it open here
	Elsewhere bool   `json:"elsewhere,omitempty"` // another process has it open
}

func (s *Server) listing(o session.Overview) sessionListing {
	if c := s.chats.holding(o.ID); c != nil {
		return sessionListing{Overview: o, Chat: c.id}
	}
	return sessionListing{Overview: o, Elsewhere: o.InUse()}
}

func (s *Server) listSessions(r *http.Request) (any, error) {
	dir, err := s.dirOf(r)
	if err != nil {
		return nil, err
	}
	archived, err := flag(r, "archived")
	if err != nil {
		return nil, err
	}
	overviews, err := app.Sessions(dir, archived)
	list := []sessionListing{}
	for _, o := range overviews {
		list = append(list, s.listing(o))
	}
	return object{"sessions": list}, err
}

func (s *Server) showSession(r *http.Request) (any, error) {
	saved, tree, err := s.treeOf(r)
	if err != nil {
		return nil, err
	}
	return object{"session": s.listing(saved.Overview()), "branches": listed(tree.Limbs()), "usage": tree.Usage()}, nil
}

// vacated is the request's session, once no chat of this server has it open.
func (s *Server) vacated(r *http.Request) (session.Saved, error) {
	saved, err := savedOf(r)
	if err != nil {
		return saved, err
	}
	if c := s.chats.holding(saved.ID); c != nil && c.State().Busy {
		return saved, refuse(http.StatusConflict, "session %s is at work: wait for it, or stop it", saved.ID)
	} else if c != nil {
		s.chats.close(c)
	}
	return saved, nil
}

func (s *Server) deleteSession(r *http.Request) (any, error) {
	saved, err := s.vacated(r)
	if err != nil {
		return nil, err
	}
	return nil, app.DeleteSession(saved)
}

func (s *Server) archiveSession(archived bool) handler {
	find := savedOf
	if archived {
		find = s.vacated
	}
	return func(r *http.Request) (any, error) {
		saved, err := find(r)
		if err == nil {
			_, err = app.ArchiveSession(saved, archived)
		}
		return nil, err
	}
}

func (s *Server) branchSession(r *http.Request) (any, error) {
	var body struct {
		Entry        int  `json:"entry"`
		RestoreFiles bool `json:"restore_files"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	saved, tree, err := journalOf(r)
	if err == nil {
		err = tree.Check(body.Entry)
	}
	if err == nil {
		_, err = s.vacated(r)
	}
	if err != nil {
		return nil, err
	}
	from, restored, err := app.BranchSession(r.Context(), saved, body.Entry, body.RestoreFiles)
	answer := object{"from": from, "restored": restored}
	if e := tree[body.Entry-1]; e.Kind == session.Task || e.Kind == session.Steer {
		answer["draft"] = e.Text
	}
	return answer, orStatus(http.StatusConflict, err)
}

func (s *Server) exportSession(r *http.Request) (any, error) {
	saved, tree, err := journalOf(r)
	if err != nil {
		return nil, err
	}
	var data []byte
	format := cmp.Or(r.URL.Query().Get("format"), "html")
	switch format {
	case "html":
		data = transcript.Of(tree.Latest()).HTML()
	case "jsonl":
		data, err = transcript.JSONLines(tree)
	default:
		err = badRequest("format must be html or jsonl, and not %q", format)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "lode-" + saved.ID + "." + format}))
		send(w, http.StatusOK, "application/octet-stream", []byte(s.hideKeys(string(data)))) // as a page, it would have the client's origin
	}), err
}

func (s *Server) showUsage(r *http.Request) (any, error) {
	_, tree, err := s.treeOf(r)
	if err != nil {
		return nil, err
	}
	return stats.Itemise(tree), nil
}
