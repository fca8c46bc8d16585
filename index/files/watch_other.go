//go:build !linux

package files

import "errors"

// events is missing here: only inotify is known to queue a change before the call that made it returns.
type events struct{}

func openEvents() (*events, error) { return nil, errors.ErrUnsupported }

func (*events) close()                                          {}
func (*events) drain() change                                   { return shapeChange }
func (*events) watchOnly(string, map[string]bool) (bool, error) { return false, errors.ErrUnsupported }

func tellsAllChanges(string) bool { return false }
