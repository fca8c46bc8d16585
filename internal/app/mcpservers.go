package app

import (
	"context"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools"
)

// ServerState is how an MCP server is doing.
type ServerState string

// The states of a server.
const (
	ServerReady     ServerState = "ready"
	ServerFailed    ServerState = "failed"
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

type servers struct{}

// Servers describes the conversation's MCP servers as they are now, by name.
func (c *Conversation) Servers() []ServerStatus { return nil }

// CheckServers starts each server of the settings for work in dir, lists its tools and stops it.
func CheckServers(ctx context.Context, dir string, settings *config.Settings) []ServerStatus {
	return nil
}

func (c *Conversation) openServers(context.Context) []tools.Tool { return nil }
