package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
)

const (
	maxBody  = 32 << 20
	readTime = time.Minute
)

// limitBody sets no deadline for a request without one, as that would end a stream.
func limitBody(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTime)) // net/http's own writer can
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	}
}

// decode reads a request's JSON into value, which an empty body leaves as it is.
func decode(r *http.Request, value any) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d MiB: send fewer or smaller files", maxBody>>20)
	if r.ContentLength > maxBody {
		return tooLarge
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(value)
	if err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("more follows the first value")
		}
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	} else if !errors.Is(err, io.EOF) {
		return badRequest("the body is not the JSON that docs/reference.md describes: %v", err)
	}
	return nil
}

// number is a parameter of the path or else the query, or fallback if there is none.
func number(r *http.Request, name string, fallback int) (int, error) {
	text := cmp.Or(r.PathValue(name), r.URL.Query().Get(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, badRequest("%s must be a whole number from 0 up, and not %q", name, text)
	}
	return n, nil
}

// flag is a parameter of the query that is true or false, and false if there is none.
func flag(r *http.Request, name string) (bool, error) {
	text := r.URL.Query().Get(name)
	if text != "" && text != "true" && text != "false" {
		return false, badRequest("%s must be true or false, and not %q", name, text)
	}
	return text == "true", nil
}

// dirOf is the folder of the request's {chat}, or else of its ?dir=, or else the server's.
func (s *Server) dirOf(r *http.Request) (string, error) {
	if r.PathValue("chat") == "" {
		return s.folderAt(r.URL.Query().Get("dir"))
	}
	c, err := s.chatOf(r)
	if err != nil {
		return "", err
	}
	return c.State().Dir, nil
}

// pathAt makes absolute a path that the user typed.
func (s *Server) pathAt(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.dir, path)
}

func (s *Server) folderAt(path string) (string, error) {
	if path = s.pathAt(path); !app.IsFolder(path) {
		return "", badRequest("%s is not a folder: check the path", path)
	}
	return path, nil
}

// savedOf is the session of the request's {session}, which may be a subagent's.
func savedOf(r *http.Request) (session.Saved, error) { return app.FindSession(r.PathValue("session")) }

// treeOf is journalOf, without reading again what an open chat has read.
func (s *Server) treeOf(r *http.Request) (session.Saved, session.Tree, error) {
	if saved, err := savedOf(r); err == nil {
		if c := s.chats.holding(saved.ID); c != nil {
			if tree := c.Tree(saved.ID); tree != nil {
				return saved, tree, nil
			}
		}
	}
	return journalOf(r)
}

// journalOf reads the journal of the request's {session}, also while it is being written.
func journalOf(r *http.Request) (session.Saved, session.Tree, error) {
	saved, err := savedOf(r)
	if err != nil {
		return saved, nil, err
	}
	tree, err := session.Read(saved.Path)
	return saved, tree, err
}
