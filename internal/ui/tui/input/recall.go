package input

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// recall is a walk through history, with Up and Down or with Ctrl-R.
type recall struct {
	entries []string // newest first, as they were when the walk began
	back    int      // 1 for the newest, and 0 for the draft
	draft   state
	shown   string // the buffer's text for the entry

	searching, failed bool
	query             string
}

// showing reports whether text is an entry that has not been edited.
func (r *recall) showing(text string) bool { return r.back > 0 && text == r.shown }

func (m *Model) beginRecall() {
	m.menu.close()
	m.recall = recall{entries: m.options.History.list(), draft: m.state}
}

func (m *Model) show(back int) {
	r := &m.recall
	if r.back = back; back == 0 {
		m.replace(0, len(m.text), r.draft.text, other)
		m.cursor = r.draft.cursor
		return
	}
	r.shown = m.toBuffer(r.entries[back-1])
	m.replace(0, len(m.text), r.shown, other)
}

// browse goes so many entries further back. An entry that was edited becomes the draft.
func (m *Model) browse(by int) bool {
	if m.options.History == nil {
		return false
	}
	if !m.recall.showing(m.text) {
		if by < 0 {
			return false
		}
		m.beginRecall()
	}
	if back := m.recall.back + by; back <= len(m.recall.entries) {
		m.show(back)
	}
	return true
}

func (m *Model) beginSearch() bool {
	if m.options.History == nil {
		return false
	}
	m.beginRecall()
	m.recall.searching = true
	return true
}

// search shows the newest entry that has query in any case, passing over the first skip.
func (m *Model) search(query string, skip int) {
	r := &m.recall
	r.query, r.failed = query, false
	for i := skip; i < len(r.entries); i++ {
		if strings.Contains(strings.ToLower(r.entries[i]), strings.ToLower(query)) {
			m.show(i + 1)
			return
		}
	}
	r.failed = true
}

// searchKey reports false for a key that ends the search and then has its usual effect.
func (m *Model) searchKey(key uv.KeyPressEvent) bool {
	r := &m.recall
	if text := typed(key); text != "" {
		m.search(r.query+m.clean(text), 0)
		return true
	}
	switch key.Keystroke() {
	case "ctrl+r", "up":
		m.search(r.query, r.back)
	case "backspace", "ctrl+h":
		query := buffer{state: state{text: r.query}}
		m.search(r.query[:query.previous(len(r.query))], 0)
	case "esc", "ctrl+g", "ctrl+c":
		m.show(0)
		r.searching = false
	case "enter", "tab":
		r.searching = false
	default:
		r.searching = false
		return false
	}
	return true
}
