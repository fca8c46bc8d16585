package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/mcp"
	"github.com/lode/lode/tools/mcp/oauth"
)

// ServerState is how an MCP server is doing.
type ServerState string

// The states of a server.
const (
	ServerReady     ServerState = "ready"
	ServerFailed    ServerState = "failed"
	ServerSignedOut ServerState = "signed out"
	ServerUntrusted ServerState = "untrusted" // not started, as the project is not trusted
	ServerDisabled  ServerState = "disabled"
)

// ServerStatus describes an MCP server, and holds no secret.
type ServerStatus struct {
	Name   string      `json:"name"`
	Source string      `json:"source"`
	State  ServerState `json:"state"`
	Tools  []string    `json:"tools"`
	Error  string      `json:"error,omitempty"` // what is wrong, and what to do
}

type servers struct {
	set     *mcp.Set
	started []ServerStatus // in the order of the set
	others  []ServerStatus
}

// Servers describes the conversation's MCP servers as they are now, by name.
func (c *Conversation) Servers(ctx context.Context) []ServerStatus {
	if c.servers.set != nil {
		c.servers.set.Refresh(ctx)
	}
	return c.servers.statuses()
}

// CheckServers starts each server of the settings for work in dir, lists its tools and stops it.
func CheckServers(ctx context.Context, dir string, settings *config.Settings) []ServerStatus {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	s := startServers(ctx, dir, settings, nil)
	defer s.set.Close()
	return s.statuses()
}

func (c *Conversation) openServers(ctx context.Context) []tools.Tool {
	options := c.options
	if !options.Rules.Safety.Offers(mcp.Family) {
		return nil
	}
	c.servers = startServers(ctx, c.Project.Root, options.Settings, options.Servers)
	c.onClose(c.servers.set.Close)
	var ignored []string
	var advice string
	for _, s := range c.servers.statuses() {
		if s.State == ServerUntrusted {
			ignored, advice = append(ignored, s.Name), s.Source+": "+s.Error
		} else if s.Error != "" && ctx.Err() == nil {
			options.Emit(event.Notice{Text: fmt.Sprintf("going on without the MCP server %s (%s): %s", s.Name, s.Source, s.Error)})
		}
	}
	if ignored != nil {
		options.Emit(event.Notice{Text: fmt.Sprintf("ignored the MCP servers %s in %s", strings.Join(ignored, ", "), advice)})
	}
	return c.servers.set.Tools(options.Model.Window, options.Rules.ReadOnly)
}

func startServers(ctx context.Context, root string, settings *config.Settings, more []config.Server) (s servers) {
	all := settings.Servers()
	for _, server := range more {
		server.Source, server.Given = cmp.Or(server.Source, "the host"), true
		all = append(slices.DeleteFunc(all, func(other config.Server) bool { return other.Name == server.Name }), server)
	}
	var definitions []mcp.Definition
	var advice string
	for _, d := range all {
		status := ServerStatus{Name: d.Name, Source: d.Source, Tools: []string{}}
		switch {
		case d.Disabled && !d.Untrusted:
			status.State = ServerDisabled
		case d.Untrusted:
			if advice == "" {
				advice = settings.Project.Advice()
			}
			status.State, status.Error = ServerUntrusted, advice
		case d.Problem != "":
			status.State, status.Error = ServerFailed, d.Problem
		default:
			s.started = append(s.started, status)
			definitions = append(definitions, d)
			continue
		}
		s.others = append(s.others, status)
	}
	s.set = mcp.Start(ctx, root, definitions)
	return s
}

func (s servers) statuses() []ServerStatus {
	if s.set == nil {
		return nil
	}
	all := slices.Concat(s.started, s.others)
	for i, status := range s.set.Statuses() {
		all[i].State, all[i].Tools = ServerReady, status.Tools
		if status.Err != nil {
			all[i].State, all[i].Error = ServerFailed, status.Err.Error()
		}
		if errors.Is(status.Err, oauth.ErrSignIn) {
			all[i].State = ServerSignedOut
		}
	}
	slices.SortStableFunc(all, func(a, b ServerStatus) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
