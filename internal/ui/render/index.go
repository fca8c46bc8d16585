package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
)

// IndexSummary says what an update came to.
func IndexSummary(out io.Writer, st index.Status, took time.Duration) {
	fmt.Fprintf(out, "Indexed %s, %s in %s (%d read anew)\n", amount.Of(st.Files, "file"), amount.Of(st.Chunks, "chunk"), took.Round(time.Millisecond), st.Updated)
	exceptions(out, "Skipped", st.Skipped, 3)
	exceptions(out, "Ranked lower", st.Demoted, 3)
}

// IndexStatus describes an index in full.
func IndexStatus(out io.Writer, st index.Status) {
	row := func(name, value string) { fmt.Fprintf(out, "%-10s %s\n", name, term.CleanLine(value)) }
	row("Folder", st.Root)
	row("Index", fmt.Sprintf("%s (%s)", st.Dir, size(st.IndexBytes)))
	switch {
	case st.IndexBytes == 0:
		row("State", "not built yet; a search or `lode index` builds it")
		return
	case st.Stale > 0:
		row("State", amount.Of(st.Stale, "file")+" to look at again; the next search does that")
	default:
		row("State", "up to date")
	}
	row("Content", fmt.Sprintf("%s, %s, %s of source", amount.Of(st.Files, "file"), amount.Of(st.Chunks, "chunk"), size(st.SourceBytes)))
	var languages []string
	for _, name := range slices.SortedFunc(maps.Keys(st.Languages), func(a, b string) int { return cmp.Or(st.Languages[b]-st.Languages[a], cmp.Compare(a, b)) }) {
		languages = append(languages, fmt.Sprintf("%s %d", name, st.Languages[name]))
	}
	row("Languages", strings.Join(languages, ", "))
	if st.Embedder == "" {
		row("Vectors", "none")
	} else {
		row("Vectors", fmt.Sprintf("%d of %d chunks, from %s", st.Vectors, st.Chunks, st.Embedder))
	}
	exceptions(out, "Skipped", st.Skipped, 20)
	exceptions(out, "Ranked lower", st.Demoted, 20)
}

// exceptions names a few paths for each reason.
func exceptions(out io.Writer, heading string, list []index.Exception, named int) {
	byReason := map[string][]string{}
	for _, e := range list {
		byReason[e.Reason] = append(byReason[e.Reason], term.CleanLine(e.Path))
	}
	if len(list) > 0 {
		fmt.Fprintf(out, "%s: %d\n", heading, len(list))
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		paths := byReason[reason]
		line := strings.Join(paths[:min(len(paths), named)], ", ")
		if len(paths) > named {
			line += fmt.Sprintf(" and %d more", len(paths)-named)
		}
		fmt.Fprintf(out, "  %s (%d): %s\n", reason, len(paths), line)
	}
}

func size(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
