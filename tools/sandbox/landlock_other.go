//go:build !linux

package sandbox

import "errors"

// Landlock returns an error on every system but Linux.
func Landlock(Policy) (*Sandbox, error) { return nil, errors.New("only Linux has Landlock") }
