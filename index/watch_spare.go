package index

import (
	"os"
	"sync"
)

// spare is a snapshot that a watch keeps open for the next query, which saves
// mapping the index again. It holds no lock, and serves only while the index's
// files are the ones that it was opened from.
type spare struct {
	mu       sync.Mutex
	snapshot *Snapshot
	ended    bool
}

func (p *spare) open(ix *Index) (*Snapshot, error) {
	p.mu.Lock()
	s := p.snapshot
	p.snapshot = nil
	p.mu.Unlock()
	if s != nil && s.from.hold() {
		s.spare = p
		return s, nil
	}
	s.Close()

	from := marks{}
	from.add(ix.store.path(manifestFile))
	files, _ := os.ReadDir(ix.store.dir)
	for _, f := range files {
		from.add(ix.store.path(f.Name()))
	}
	s, err := ix.readStored()
	if err == nil {
		s.spare, s.from = p, from
	}
	return s, err
}

// adopt takes over what s has open, if there is room.
func (p *spare) adopt(s *Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.spare = nil; p.snapshot == nil && !p.ended {
		kept := *s
		p.snapshot, s.segments = &kept, nil
	}
}

func (p *spare) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshot.Close()
	p.snapshot, p.ended = nil, true
}
