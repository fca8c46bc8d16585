package exact

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/retrieve"
)

// MaxFileBytes is the size of the largest file that is searched.
const MaxFileBytes = 256 << 20

// scan reads files on all cores, and keeps their matching lines.
type scan struct {
	index   *index.Index
	pattern *Pattern
	langs   []string

	opening sync.Once
	stored  *index.Snapshot // nil until a file matches, and if there is no index

	mu   sync.Mutex
	idle []*worker
}

type worker struct {
	*matcher
	reader *files.Reader
}

func (s *scan) close() {
	s.stored.Close()
	for _, w := range s.idle {
		w.reader.Close()
	}
}

// each calls work for 0 to n, with a worker that no other call has meanwhile.
func (s *scan) each(ctx context.Context, n, step int, work func(w *worker, i int)) {
	parallel.Ranges(n, step, func(start, end int) {
		s.mu.Lock()
		if len(s.idle) == 0 {
			s.idle = append(s.idle, &worker{s.pattern.newMatcher(), s.index.NewReader(MaxFileBytes)})
		}
		w := s.idle[0]
		s.idle = slices.Delete(s.idle, 0, 1)
		s.mu.Unlock()
		for i := start; i < end && ctx.Err() == nil; i++ {
			work(w, i)
		}
		s.mu.Lock()
		s.idle = append(s.idle, w)
		s.mu.Unlock()
	})
}

func (s *scan) run(ctx context.Context, entries []files.Entry) *Found {
	matching, unread := make([]*File, len(entries)), make([]bool, len(entries))
	s.each(ctx, len(entries), 16, func(w *worker, i int) {
		if s.mayBeInLangs(entries[i].Path) {
			raw, err := w.reader.Read(entries[i])
			unread[i] = err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, files.ErrNotText)
			matching[i] = s.match(w.matcher, entries[i], raw)
		}
	})
	found := &Found{Searched: len(entries)}
	for i, f := range matching {
		if f != nil {
			found.Files, found.Lines = append(found.Files, f), found.Lines+len(f.Lines)
		} else if unread[i] {
			found.Unread = append(found.Unread, entries[i].Path)
		}
	}
	return found
}

// mayBeInLangs spares reading a file whose name settles its language.
func (s *scan) mayBeInLangs(file string) bool {
	if ending := path.Ext(file); len(s.langs) == 0 || ending == "" || ending == ".h" {
		return true
	}
	language := chunker.LanguageOf(file, nil)
	return slices.Contains(s.langs, language) || chunker.ClassOf(language) == chunker.Other
}

// match is nil unless a line matches.
func (s *scan) match(m *matcher, entry files.Entry, raw []byte) *File {
	decoded, ends := m.decodeAndMatch(raw)
	if len(ends) == 0 {
		return nil
	}
	text, hasKey := index.WithoutSecrets(entry.Path, decoded)
	if hasKey {
		ends = m.lineEnds(text)
	}
	f := &File{Path: entry.Path, Language: chunker.LanguageOf(entry.Path, text), HasKey: hasKey, entry: entry, hash: xxhash.Sum64(raw)}
	if len(ends) == 0 || len(s.langs) > 0 && !slices.Contains(s.langs, f.Language) {
		return nil
	}
	f.keep(text, ends)
	f.Role = retrieve.RoleOf(f.Path, f.Language)
	s.opening.Do(func() { s.stored = s.index.Stored() })
	if !s.describe(m, f) {
		f.Generated = entry.Skip == files.LockFile || entry.Skip == files.Bundle || index.IsGenerated(f.Path, text)
		f.unparsed = entry.Skip == files.Indexable && index.WouldParse(f.Path, text)
		m.guessDefinitions(f)
	}
	return f
}

// keep copies the lines that end at these offsets.
func (f *File) keep(text []byte, ends []int) {
	f.Lines = make([]Line, len(ends))
	number, counted, size := 1, 0, 0
	for i, end := range ends {
		start := counted
		if skipped := bytes.Count(text[counted:end], []byte{'\n'}); skipped > 0 {
			number, start = number+skipped, bytes.LastIndexByte(text[:end], '\n')+1
		}
		f.Lines[i] = Line{Number: number, start: int32(size), end: int32(size + end - start)}
		number, counted, size = number+1, end+1, size+end-start
	}
	var kept strings.Builder
	kept.Grow(size)
	for i, line := range f.Lines {
		kept.Write(text[ends[i]-int(line.end-line.start) : ends[i]])
	}
	f.text = kept.String()
}

// describe takes what the index knows of a file, and reports whether that is up to date.
func (s *scan) describe(m *matcher, f *File) bool {
	if s.stored == nil {
		return false
	}
	known := s.stored.Find(f.Path)
	if known == nil || known.Hash() != f.hash {
		return false
	}
	f.Generated = known.Generated
	m.setSymbols(f, s.stored.Outline(known).Symbols)
	return true
}

// parse gives symbols to those of the files that the index had none for. If they are much of the project, it updates
// the index instead, which takes a few times as long but serves every later search.
func (s *scan) parse(ctx context.Context, shown []*File, all []files.Entry) {
	const minBytes, share = 1 << 20, 4
	unparsed := slices.DeleteFunc(slices.Clone(shown), func(f *File) bool { return !f.unparsed })
	var wanted, total int64
	for _, f := range unparsed {
		wanted += f.entry.Size
	}
	for _, e := range all {
		total += e.Size
	}
	if wanted > max(minBytes, total/share) {
		s.stored.Close()
		s.stored, _ = s.index.Update(ctx) // without it, they are parsed here
	}
	s.each(ctx, len(unparsed), 1, func(w *worker, i int) {
		f := unparsed[i]
		if s.describe(w.matcher, f) {
			return
		}
		if raw, _ := w.reader.Read(f.entry); xxhash.Sum64(raw) == f.hash {
			w.setSymbols(f, index.SymbolsOf(f.Path, raw))
		}
	})
}
