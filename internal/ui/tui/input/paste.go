package input

import (
	"fmt"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textsize"
)

const (
	foldLines = 10       // a paste with more is folded
	foldBytes = 1000     // and so is one with more of these
	maxOpen   = 16 << 10 // any text beyond this is, as every key lays the text out anew
	maxPaste  = 8 << 20

	// In the buffer a fold is one rune of a plane that Unicode leaves unassigned.
	firstFold, maxFolds = 0xD0000, 0xFFFE
)

// fold is a long text that shows as its label.
type fold struct{ label, text string }

// folds are those of one text. Each stands in it as the rune firstFold plus its index.
type folds []fold

func isFold(r rune) bool { return r >= firstFold && r < firstFold+maxFolds }

// clean gives text LF line ends, and spells out what a terminal would obey.
func (m *Model) clean(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if m.options.Line && strings.Contains(text, "\n") {
		text = strings.Join(strings.Fields(text), " ")
	}
	return strings.Map(func(r rune) rune {
		if isFold(r) {
			return '\uFFFD'
		}
		return r
	}, term.Clean(text))
}

// toBuffer turns text into what the buffer holds for it.
func (m *Model) toBuffer(text string) string {
	if text = m.clean(text); len(text) > maxOpen {
		return m.fold(text)
	}
	return text
}

func (m *Model) paste(text string) {
	m.menu.close()
	if m.notice = ""; len(text) > maxPaste {
		m.notice = fmt.Sprintf("a paste may have %d MB: save it as a file, and name that", maxPaste>>20)
		return
	}
	text = m.clean(text)
	if m.recall.searching {
		m.search(m.recall.query+textsize.Head(text, foldBytes), 0)
		return
	}
	if len(text) > foldBytes || countLines(text) > foldLines {
		text = m.fold(text)
	}
	m.insert(text, other)
}

func countLines(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }

func (f *folds) fold(text string) string {
	if len(*f) == maxFolds {
		return text
	}
	label := fmt.Sprintf("[pasted %d lines]", countLines(text))
	if countLines(text) == 1 {
		label = fmt.Sprintf("[pasted %d characters]", len([]rune(text)))
	}
	*f = append(*f, fold{label, text})
	return string(rune(firstFold + len(*f) - 1))
}

func (f *folds) unfold(text string) string {
	var b strings.Builder
	for _, r := range text {
		if isFold(r) {
			b.WriteString((*f)[r-firstFold].text)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
