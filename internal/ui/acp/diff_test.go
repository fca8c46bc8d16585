package acp

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/testkit/proptest"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
	"github.com/lode/lode/internal/text/defuse"
)

func TestHunksLeadFromTheOldTextToTheNew(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "\n", "-- c\n", "++ d\n", "@@ -1 +1 @@\n", "\\ e\n", "f"})
	proptest.Check(t, 300, func(t *rapid.T) {
		before, after := strings.Join(rapid.SliceOf(line).Draw(t, "before"), ""), strings.Join(rapid.SliceOf(line).Draw(t, "after"), "")
		all, _ := hunks(udiff.Unified("a/f", "b/f", before, after))
		grown := 0
		for _, h := range all {
			if grown += len(h.after) - len(h.before); !strings.Contains(before, h.before) || !strings.Contains(after, h.after) {
				t.Fatalf("%q is in neither text", h)
			}
		}
		if grown != len(after)-len(before) || (all == nil) != (before == after) {
			t.Fatalf("%q misses a change", all)
		}
	})
}

func TestALongFileIsSentAsHunks(t *testing.T) {
	middle := strings.Repeat("same\n", maxWhole/5)
	call := event.ToolCall{Old: "1\n2\nold\n" + middle + "end", New: "1\n2\nnew\n" + middle + "END"}
	call.Diff = udiff.Unified("a/f", "b/f", call.Old, call.New)
	content, line := diffs("/f", call)
	if len(content) != 2 || line != 3 || *content[1].Diff.OldText != "same\nsame\nsame\nend" || content[0].Diff.NewText != "1\n2\nnew\nsame\nsame\nsame\n" {
		t.Fatalf("%d parts from line %d: %.200v", len(content), line, content[0].Diff)
	}
}

func TestAFenceOutlastsItsText(t *testing.T) {
	if got := defuse.Fenced("a\n````\n<b>\n"); got != "`````\na\n````\n<b>\n`````" {
		t.Errorf("%q", got)
	}
}
