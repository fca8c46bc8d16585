package config

import "time"

// Server says how to reach an MCP server: by Command or at URL.
type Server struct {
	Name    string
	Source  string // where it is defined, for the user to see
	Command string
	Args    []string
	Env     map[string]string // beside the few variables that every program needs
	Dir     string            // where the command runs; by default the project's folder
	URL     string
	Headers map[string]string

	StartTimeout, Timeout time.Duration // zero for the defaults; Timeout is for one call
}
