package undo

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/lode/lode/internal/git"
)

// redo is [Outcome.Redo] for an undo that carried out plan, which may be partial.
func (t *Task) redo(ctx context.Context, plan []change, partial bool) string {
	byCommand := historyOf(only(t.shown(), func(s step) bool { return isAction(s) && s.Path == "" }))
	if !slices.ContainsFunc(plan, func(c change) bool { return c.Before.Hash+c.After.Hash != "" && byCommand[string(c.Path)] != nil }) {
		return ""
	}
	command := "lode diff " + t.ID
	if d, _ := t.Diff(); slices.ContainsFunc(d.Files, func(f FileDiff) bool { return f.inexact }) { // lode diff reports a damaged copy
		command += " --binary"
	}
	command += " | git apply"
	if partial { // or else a file that was skipped would stop the whole patch
		command += " --reject"
	}
	// In a repository git reads a patch's paths from the top, and skips in silence those outside its folder.
	if prefix, _ := git.Output(ctx, t.store.root, "rev-parse", "--show-prefix"); len(prefix) > 1 {
		command += ` --directory="$(git rev-parse --show-prefix)"`
	}
	return command
}

// MakeExact gives git's binary patch to each file whose bytes a printed one would not restore.
func (d Diff) MakeExact() error {
	for i, f := range d.Files {
		if !f.inexact {
			continue
		}
		before, beforeErr := d.store.content(f.change.Before)
		after, afterErr := d.store.content(f.change.After)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		d.Files[i].Patch = fmt.Sprintf("%sindex %x..%x\nGIT binary patch\n%s", f.header, blobID(f.change.Before, before), blobID(f.change.After, after), literal(after))
	}
	return nil
}

func blobID(st state, content []byte) (id [sha1.Size]byte) {
	if st.Kind == absent {
		return id
	}
	return sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...))
}

// literal is the body of a binary patch that gives content whole.
func literal(content []byte) *gitdiff.BinaryFragment {
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(content) // a buffer does not fail
	w.Close()
	return &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(content)), RawData: deflated.Bytes()}
}

// HeadMove is where git's HEAD was at a task's first action, and where it is now.
type HeadMove struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// head describes git's HEAD, and is empty outside a repository.
func (w *worktree) head(ctx context.Context) string {
	out, _ := git.Output(ctx, w.root, "rev-parse", "--revs-only", "--is-inside-work-tree", "HEAD", "--abbrev-ref", "HEAD")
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
