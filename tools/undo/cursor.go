package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// cursor keeps open the folders on the way to the last path that it was asked for.
// An [os.Root] walks down from its top for each call, which over a deep tree is quadratic.
type cursor struct {
	open  []*os.Root // the project, and then one for each of parts
	parts []string
}

func openCursor(root string) (*cursor, error) {
	top, err := os.OpenRoot(root)
	return &cursor{open: []*os.Root{top}}, err
}

// at calls do with the folder that holds name, which it makes if that is missing, and with name's last part.
func (c *cursor) at(name quoted, do func(dir *os.Root, base string) error) error {
	parts := strings.Split(string(name), "/")
	parts, base := parts[:len(parts)-1], parts[len(parts)-1]
	shared := 0
	for shared < min(len(parts), len(c.parts)) && parts[shared] == c.parts[shared] {
		shared++
	}
	c.leave(shared)
	for _, part := range parts[shared:] {
		dir := c.open[len(c.parts)]
		next, err := dir.OpenRoot(part)
		if errors.Is(err, fs.ErrNotExist) && dir.Mkdir(part, 0o777) == nil {
			next, err = dir.OpenRoot(part)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		c.open, c.parts = append(c.open, next), append(c.parts, part)
	}
	if err := do(c.open[len(c.parts)], base); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// leave closes the folders below a depth.
func (c *cursor) leave(depth int) {
	for _, dir := range c.open[depth+1:] {
		dir.Close()
	}
	c.open, c.parts = c.open[:depth+1], c.parts[:depth]
}

func (c *cursor) close() {
	c.leave(0)
	c.open[0].Close()
}
