//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

// Namespaces returns an error on every system but Linux.
func Namespaces(context.Context, Policy) (*Sandbox, error) {
	return nil, errors.New("only Linux has namespaces")
}
