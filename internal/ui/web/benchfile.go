package web

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/lode/lode/agent/attach"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools"
)

const (
	previewLines = 2000 // at a time
	previewWidth = 1000 // bytes of a line
	// previewLead is how many lines above a part decide its colours.
	previewLead = 200
)

type preview struct {
	Path     string `json:"path"`
	Mention  string `json:"mention"`
	Binary   bool   `json:"binary,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	Lines    int    `json:"lines"`
	From     int    `json:"from"`
	To       int    `json:"to"`
	Cut      int    `json:"cut,omitempty"` // lines that were too long
	HTML     string `json:"html"`
}

func (s *Server) showFile(r *http.Request, c *liveChat) (any, error) {
	line, err := number(r, "line", 1)
	if err != nil {
		return nil, err
	}
	name := r.URL.Query().Get("path")
	workspace, err := tools.Open(tools.Config{Root: c.State().Dir, Absent: tools.Names()})
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	file, err := workspace.View(name)
	view := preview{Path: file.Path, Mention: attach.Mention(file.Path, ""), Encoding: file.Encoding, Binary: errors.Is(err, tools.ErrBinary)}
	switch {
	case errors.Is(err, tools.ErrSecret), errors.Is(err, fs.ErrPermission):
		return nil, orStatus(http.StatusForbidden, err)
	case err != nil && !view.Binary:
		return nil, orStatus(http.StatusBadRequest, err)
	case file.Text != "":
		view.render(s.hideKeys(file.Text), line)
	}
	return view, nil
}

// render shows all of text, or else the lines around one.
func (p *preview) render(text string, around int) {
	p.Lines = strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	p.From = max(1, min(around-previewLines/2, p.Lines-previewLines+1))
	p.To = min(p.Lines, p.From+previewLines-1)
	first, number := max(1, p.From-previewLead), 0
	var kept []string
	for line := range strings.Lines(text) {
		if number++; number < first {
			continue
		} else if number > p.To {
			break
		}
		if line = strings.TrimSuffix(line, "\n"); len(line) > previewWidth {
			if line = textsize.Head(line, previewWidth) + "…"; number >= p.From {
				p.Cut++
			}
		}
		kept = append(kept, line)
	}
	p.HTML = markup.Excerpt{Text: strings.Join(kept, "\n") + "\n", Language: p.Path, First: first, From: p.From}.HTML()
}
