package undo

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"errors"
	"fmt"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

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
