package memory

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/term"
)

func (s *Store) snapshotPath() string { return filepath.Join(s.dir, "memory.md") }

// writeSnapshot lists the facts in force, of every project.
func (s *Store) writeSnapshot(records []record) error {
	owners := map[string]bool{}
	for _, r := range records {
		for _, fact := range r.Facts {
			owners[fact.Project] = true
		}
	}
	var page strings.Builder
	page.WriteString("# What lode remembers\n\nThis page is written from log.jsonl, and edits to it are lost. Use `lode memory` to change it.\n")
	inert := strings.NewReplacer("<", `\<`, "[", `\[`, `\`, `\\`)
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		scope, title := Project, owner
		if owner == "" {
			scope, title = User, "In every project"
		}
		for i, fact := range newView(records, owner).live(scope) {
			if i == 0 {
				fmt.Fprintf(&page, "\n## %s\n\n", inert.Replace(term.CleanLine(title)))
			}
			fmt.Fprintf(&page, "- %s (`%s`, %s)\n", inert.Replace(term.CleanLine(fact.Text)), fact.ID, fact.Time.Format(time.DateOnly))
		}
	}
	if err := disk.WriteAtomic(s.snapshotPath(), false, []byte(page.String())); err != nil {
		return fmt.Errorf("the memory log is up to date, but not its snapshot: %w", err)
	}
	return nil
}
