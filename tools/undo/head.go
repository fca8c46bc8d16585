package undo

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/internal/git"
)

// HeadMove is where git's HEAD was at a task's first action, and where it is now.
type HeadMove struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// head describes git's HEAD, and is empty outside a repository.
func (s *Store) head(ctx context.Context) string {
	out, _ := git.Output(ctx, s.root, "rev-parse", "--revs-only", "--is-inside-work-tree", "HEAD", "--abbrev-ref", "HEAD")
	switch fields := strings.Fields(string(out)); {
	case len(fields) == 0:
		return ""
	case len(fields) < 3:
		return "no commit"
	case fields[2] == "HEAD":
		return fmt.Sprintf("%.10s", fields[1])
	default:
		return fmt.Sprintf("%s (%.10s)", fields[2], fields[1])
	}
}

func (t *Task) headMove(ctx context.Context) *HeadMove {
	if now := t.store.head(ctx); t.head != "" && now != "" && now != t.head {
		return &HeadMove{t.head, now}
	}
	return nil
}
