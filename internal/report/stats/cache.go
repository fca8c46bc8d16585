package stats

import (
	"encoding/json"
	"os"
	"time"

	"github.com/lode/lode/internal/disk"
)

// cacheFormat has to change whenever a journal would give other runs than before.
const cacheFormat = 1

// worthCaching is how many bytes of journals take long enough to read that it is noticed.
const worthCaching = 4 << 20

// cache keeps what the journals have given, so that only those which have changed are read again.
type cache struct {
	Format   int                `json:"format"`
	Journals map[string]reading `json:"journals"` // by session
}

// reading is what one version of a journal gave.
type reading struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	Runs     []Run `json:"runs"`
}

func loadCache(path string) cache {
	var c cache
	data, _ := os.ReadFile(path) // without it, all is read
	if json.Unmarshal(data, &c) != nil || c.Format != cacheFormat || c.Journals == nil {
		return cache{cacheFormat, map[string]reading{}}
	}
	return c
}

// readingOf gives one without runs, for the journal as it is now.
func readingOf(info os.FileInfo) reading {
	return reading{Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

func (r reading) isOf(now reading) bool { return r.Size == now.Size && r.Modified == now.Modified }

// save leaves out a journal that could change again within the same tick of the clock.
func (c cache) save(path string) {
	for id, r := range c.Journals {
		if time.Since(time.Unix(0, r.Modified)) < 2*time.Second {
			delete(c.Journals, id)
		}
	}
	if data, err := json.Marshal(c); err == nil {
		_ = disk.WriteAtomic(path, false, data) // the next report is only slower
	}
}
