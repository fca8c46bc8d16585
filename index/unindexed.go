package index

import (
	"context"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/secret"
)

// This file serves those who read the files themselves, by the index's rules but without waiting for it.

// Entries lists the files that may be text, in order, without building the index. Whether one is binary or secret may
// show only when it is read; see [WithoutSecrets].
func (ix *Index) Entries(ctx context.Context) ([]files.Entry, error) {
	all, err := ix.list(ctx)
	entries := make([]files.Entry, 0, len(all))
	for _, e := range all {
		if e.Skip == files.Indexable || e.Skip == files.LockFile || e.Skip == files.Bundle || e.Skip == files.TooLarge {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// Paths gives those of [Index.Entries].
func (ix *Index) Paths(ctx context.Context) ([]string, error) {
	entries, err := ix.Entries(ctx)
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	return paths, err
}

// NewReader returns a reader of the files, which the caller must close.
func (ix *Index) NewReader(maxBytes int64) *files.Reader { return files.NewReader(ix.tree, maxBytes) }

// Stored returns the index as it was last updated, which the caller must close, or nil if there is none to use.
func (ix *Index) Stored() *Snapshot {
	s, _ := ix.openStored() // the next update looks into a failure
	return s
}

// WithoutSecrets returns what may be shown of a file's text, and whether anything is hidden: in code and docs the
// private keys, and of any other secret file all.
func WithoutSecrets(file string, text []byte) (shown []byte, hidden bool) {
	switch {
	case secret.HoldsCredentials(file, text):
		return nil, true
	case !files.HoldsPrivateKey(text):
		return text, false
	case isCodeOrProse(file, text) && !strings.HasSuffix(file, ".txt"):
		return files.HideKeys(text), true
	}
	return nil, true
}

// IsGenerated reports whether a program wrote a file.
func IsGenerated(file string, text []byte) bool {
	return demotion(file, text) != files.Indexable || files.IsBundle(file, text)
}

// WouldParse reports whether the index has any use for a text.
func WouldParse(file string, text []byte) bool {
	return (len(text) <= MaxDataBytes || isCodeOrProse(file, text)) && !files.IsBundle(file, text)
}

// SymbolsOf gives the symbols that the index would have for a file.
func SymbolsOf(file string, raw []byte) []chunker.Symbol {
	text, _ := textOf(file, raw)
	return chunker.Parse(file, text).Symbols
}

// demotion tells whether a file was written by a program.
func demotion(file string, text []byte) files.Reason {
	switch {
	case files.IsMinified(text) && chunker.ClassOf(chunker.LanguageOf(file, text)) != chunker.Prose:
		return files.Minified
	case files.SaysGenerated(file, text):
		return files.Generated
	}
	return files.Indexable
}
