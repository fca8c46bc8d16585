package acp

import (
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
)

// maxWhole bounds the two texts of a file that is sent whole, as some hosts take no message over 10 MiB.
const maxWhole = 1 << 20

// diffs gives a change as whole files, or where those are too long or were not
// kept, hunk by hunk. It also returns the first line that changes.
func diffs(path string, call event.ToolCall) (content []sdk.ToolCallContent, line int) {
	parts, line := hunks(call.Diff)
	if size := len(call.Old) + len(call.New); size > 0 && size <= maxWhole {
		parts = []hunk{{call.Old, call.New}}
	}
	for _, part := range parts {
		if strings.HasPrefix(call.Diff, "--- /dev/null\n") {
			content = append(content, sdk.ToolDiffContent(path, part.after))
		} else {
			content = append(content, sdk.ToolDiffContent(path, part.after, part.before))
		}
	}
	return content, line
}

type hunk struct{ before, after string }

// hunks reads the unified diff of one file.
func hunks(diff string) (all []hunk, firstChange int) {
	var before, after strings.Builder
	lines, at, begun := slices.Collect(strings.Lines(diff)), 0, false
	flush := func() {
		if begun {
			all = append(all, hunk{before.String(), after.String()})
		}
		before.Reset()
		after.Reset()
	}
	for i, line := range lines {
		mark, text := line[0], line[1:]
		if i+1 < len(lines) && lines[i+1][0] == '\\' { // no newline at the end of the file
			text = strings.TrimSuffix(text, "\n")
		}
		switch {
		case strings.HasPrefix(line, "@@ -"):
			flush()
			_, _ = fmt.Sscanf(line, "@@ -%d", &at) // without a number there is no line to go to
			begun = true
		case !begun:
		case mark == ' ':
			before.WriteString(text)
			after.WriteString(text)
			at++
		case mark == '-':
			before.WriteString(text)
		case mark == '+':
			after.WriteString(text)
		}
		if begun && firstChange == 0 && (mark == '-' || mark == '+') {
			firstChange = max(at, 1)
		}
	}
	flush()
	return all, firstChange
}
