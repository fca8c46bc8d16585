package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/mcp/oauth"
)

// Refresh takes in the changes to the servers' tools, and joins the servers that the user has signed in to since.
func (set *Set) Refresh(ctx context.Context) {
	var refreshing parallel.Group
	for _, s := range set.servers {
		if fault := s.fault(); fault == nil || errors.Is(fault, oauth.ErrSignIn) {
			refreshing.Go(func() { _, _ = s.running(ctx) }) // its status, or the next call, reports a failure
		}
	}
	refreshing.Wait()
}

// mayChange reports whether tools may appear that were not there at the start.
func (set *Set) mayChange() bool {
	return slices.ContainsFunc(set.servers, func(s *server) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.conn != nil && s.conn.mayChange() || errors.Is(s.err, oauth.ErrSignIn)
	})
}

// current is the tools as the servers last listed them.
func (set *Set) current() toolset {
	set.mu.Lock()
	defer set.mu.Unlock()
	all := catalogue(set.servers)
	for _, e := range all {
		known := set.versions[e.name]
		if !slices.Contains(known, e.version()) {
			known = append(known, e.version())
			set.versions[e.name] = known
		}
		e.set, e.grant = set, e.name
		if at := slices.Index(known, e.version()); at > 0 {
			e.grant = fmt.Sprintf("%s, as changed (version %d)", e.name, at+1)
		}
	}
	return all
}

// version tells one definition of a tool from any other.
type version struct {
	server *server
	sum    [32]byte
}

func (e *entry) version() version { return version{e.server, e.tool.sum} }

// changesSince tells a model what has become of the tools that it knew. It is empty if they are the same.
func (all toolset) changesSince(before toolset) string {
	var added, changed toolset
	gone := map[string]*entry{}
	for _, e := range before {
		gone[e.name] = e
	}
	for _, e := range all {
		if old := gone[e.name]; old == nil {
			added = append(added, e)
		} else if old.version() != e.version() {
			changed = append(changed, e)
		}
		delete(gone, e.name)
	}
	removed := slices.DeleteFunc(slices.Clone(before), func(e *entry) bool { return gone[e.name] == nil })
	var parts []string
	for i, some := range []toolset{added, changed, removed} {
		if len(some) > 0 {
			parts = append(parts, []string{"New: ", "Changed: ", "Gone: "}[i]+textsize.Head(some.names(), 200)+".")
		}
	}
	if parts == nil {
		return ""
	}
	return "\n[The MCP tools have changed. " + strings.Join(parts, " ") + "]"
}
