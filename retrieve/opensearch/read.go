package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/lode/lode/retrieve"
)

// place is a file as [retrieve.Origin.Place] names it. The commit may be left out.
type place struct{ repo, commit, path string }

func parsePlace(text string) (p place, ok bool) {
	repo, file, _ := strings.Cut(text, ":")
	p.repo, p.commit, _ = strings.Cut(repo, "@")
	p.path = strings.TrimPrefix(path.Clean("/"+file), "/")
	isLine := p.commit == "" && strings.Trim(p.path, "0123456789-:") == ""
	return p, p.path != "" && !isLine && checkName(p.repo) == nil && strings.Trim(p.commit, "0123456789abcdef") == ""
}

// IsPlace reports whether text has the form REPO@COMMIT:PATH or REPO:PATH, as PATH:LINE has not.
func IsPlace(text string) bool {
	_, ok := parsePlace(text)
	return ok
}

// file is a published file.
type file struct {
	retrieve.FileRef
	*content
}

// Read returns the file at a place, from the commit that is published now.
func (c *Cluster) Read(ctx context.Context, place string) (name retrieve.FileRef, text string, err error) {
	err = restartIfMoved(ctx, func() error {
		f, err := c.open(ctx, place)
		if err == nil {
			name, text = f.FileRef, f.Text
		}
		return err
	})
	return name, text, err
}

func (c *Cluster) open(ctx context.Context, text string) (f file, err error) {
	p, ok := parsePlace(text)
	if !ok {
		return f, fmt.Errorf("%w: %q names no published file, as REPO:PATH would", retrieve.ErrBadRequest, text)
	}
	err = c.withSearchTimeout(ctx, func(ctx context.Context) error {
		r, m, err := c.locate(ctx, p)
		if err != nil {
			return err
		}
		contents, err := c.contents(ctx, r)
		if err == nil {
			f = file{r.in(m), contents[0]}
		}
		return err
	})
	return f, err
}

func (c *Cluster) locate(ctx context.Context, p place) (ref, *manifest, error) {
	before, err := c.published(ctx, p.repo)
	if err != nil {
		return ref{}, nil, err
	}
	m := &before.Manifest
	var reply found[hit]
	query := allOf(term("repo", m.Key), term("path", p.path), noneOf(m.hidden()))
	if err := c.do(ctx, http.MethodPost, "/"+c.files()+"/_search?"+noPartialResults, refsOnly(object{"query": query, "size": fileDepth}), &reply); err != nil {
		return ref{}, nil, err
	} else if err := reply.check(c); err != nil {
		return ref{}, nil, err
	}
	for _, h := range reply.Hits.Hits {
		if r := h.ref(); m.counts(r.id) && r.path == p.path { // the cluster cannot tell bytes apart that are not UTF-8
			return r, m, nil
		}
	}
	if after, err := c.published(ctx, p.repo); err != nil {
		return ref{}, nil, err
	} else if after.Manifest.Generation != m.Generation {
		return ref{}, nil, errMoved
	}
	return ref{}, nil, fmt.Errorf("%w: %s has no published file %s at commit %.7s", retrieve.ErrBadRequest, m.Name, p.path, m.Commit)
}

type storedFile struct {
	Error  *failure `json:"error"`
	Fields struct {
		Content [][]byte `json:"content"`
	} `json:"fields"`
}

func (f storedFile) failed() *failure { return f.Error }

func (c *Cluster) contents(ctx context.Context, files ...ref) ([]*content, error) {
	var ids []string
	for _, f := range files {
		ids = append(ids, string(f.id))
	}
	// They were made searchable before any manifest named them, so the slower real-time read is of no use.
	docs, err := get[storedFile](ctx, c, "/"+c.files()+"/_mget?stored_fields=content&realtime=false", ids)
	if err != nil {
		return nil, err
	}
	contents := make([]*content, len(docs))
	for i, doc := range docs {
		if len(doc.Fields.Content) == 0 {
			return nil, fmt.Errorf("%w, or %w", errMoved, c.damaged(files[i], errors.New("it is missing")))
		}
		if contents[i], err = decodeContent(doc.Fields.Content[0]); err != nil {
			return nil, c.damaged(files[i], err)
		}
	}
	return contents, nil
}

func (c *Cluster) damaged(f ref, cause error) error {
	return fmt.Errorf("the copy of %s:%s at %s is damaged (%w); run `lode remote remove %[1]s` and publish it again", f.repo, f.path, c.address, cause)
}
