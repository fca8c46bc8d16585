package input

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// Keys lists the editor's keys and what they do, for a page of help.
func Keys() [][]string {
	return [][]string{
		{"Enter", "send"},
		{"Alt+Enter", "send once the running task has ended"},
		{`Shift+Enter, Ctrl-J, \ Enter`, "new line"},
		{"Tab", "complete a /command, @file or @symbol"},
		{"Up, Down", "earlier and later messages"},
		{"Ctrl-R", "search earlier messages"},
		{"Ctrl-G", "edit in $EDITOR"},
		{"Ctrl-A, Ctrl-E", "start and end of the line"},
		{"Alt+B, Alt+F", "back and forward a word"},
		{"Ctrl-W, Alt+D", "cut the word before, and after"},
		{"Ctrl-U, Ctrl-K", "cut to the line's start, and end"},
		{"Ctrl-Y", "put back what was cut"},
		{"Ctrl-_, Alt+_", "undo and redo"},
	}
}

func (m *Model) key(key uv.KeyPressEvent) (used bool) {
	column := m.column
	m.column = -1
	if text := typed(key); text != "" {
		m.insert(m.toBuffer(text), typing)
		return true
	}
	switch name := key.Keystroke(); name {
	case "enter", "alt+enter":
		if name == "alt+enter" || m.options.Line || !strings.HasSuffix(m.text[:m.cursor], `\`) {
			return m.send(name == "alt+enter")
		}
		m.replace(m.cursor-1, m.cursor, "\n", other)
	case "shift+enter", "ctrl+j":
		if m.options.Line {
			return false
		}
		m.insert("\n", other)
	case "up", "ctrl+p":
		return m.moveRow(-1, column) || m.browse(1)
	case "down", "ctrl+n":
		return m.moveRow(1, column) || m.browse(-1)
	case "ctrl+r":
		return m.beginSearch()
	case "ctrl+c":
		if m.Empty() {
			return false
		}
		m.SetValue("")
	case "ctrl+d":
		return !m.Empty() && m.editKey("delete")
	default:
		return m.editKey(name) || m.moveKey(name)
	}
	return true
}

// typed is the text that a key stands for, if any.
func typed(key uv.KeyPressEvent) string {
	if key.Mod&(uv.ModCtrl|uv.ModAlt|uv.ModMeta|uv.ModSuper) != 0 {
		return ""
	}
	if key.Code == uv.KeySpace {
		return " "
	}
	return key.Text
}

func (b *buffer) editKey(name string) bool {
	switch name {
	case "backspace", "shift+backspace", "ctrl+h":
		b.replace(b.previous(b.cursor), b.cursor, "", erasing)
	case "delete":
		b.replace(b.cursor, b.next(b.cursor), "", erasing)
	case "ctrl+w":
		b.kill(b.wordStart(isNotSpace))
	case "alt+backspace", "ctrl+backspace":
		b.kill(b.wordStart(isWord))
	case "alt+d", "alt+delete", "ctrl+delete":
		b.kill(b.wordEnd())
	case "ctrl+u":
		b.kill(min(b.lineStart(), b.previous(b.cursor)))
	case "ctrl+k":
		b.kill(max(b.lineEnd(), b.next(b.cursor)))
	case "ctrl+y":
		b.insert(b.killed, other)
	case "ctrl+t":
		b.transpose()
	case "ctrl+_", "ctrl+-", "ctrl+/", "ctrl+shift+-", "ctrl+shift+_":
		b.restore(&b.undo, &b.redo)
	case "alt+_", "alt+shift+-", "alt+shift+_":
		b.restore(&b.redo, &b.undo)
	default:
		return false
	}
	return true
}

func (b *buffer) moveKey(name string) bool {
	switch name {
	case "left", "ctrl+b":
		b.move(b.previous(b.cursor))
	case "right", "ctrl+f":
		b.move(b.next(b.cursor))
	case "alt+b", "alt+left", "ctrl+left":
		b.move(b.wordStart(isWord))
	case "alt+f", "alt+right", "ctrl+right":
		b.move(b.wordEnd())
	case "home", "ctrl+a":
		b.move(b.lineStart())
	case "end", "ctrl+e":
		b.move(b.lineEnd())
	case "ctrl+home", "alt+<":
		b.move(0)
	case "ctrl+end", "alt+>":
		b.move(len(b.text))
	default:
		return false
	}
	return true
}
