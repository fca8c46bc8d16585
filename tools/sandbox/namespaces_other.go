//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"os/exec"
)

// Namespaces returns an error on every system but Linux.
func Namespaces(context.Context, Policy) (*Sandbox, error) {
	return nil, errors.New("only Linux has namespaces")
}

func openNetwork(func(*exec.Cmd)) (*network, error) { return nil, errors.ErrUnsupported }
