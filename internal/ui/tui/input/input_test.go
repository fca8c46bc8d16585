package input

import (
	"context"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/chat/complete"
	"github.com/lode/lode/internal/testkit/proptest"
)

const up, down, left, esc = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b"

// press decodes what a terminal sends, and runs each command to its end.
func press(m *Model, keys string) (sent []chat.Input, used bool) {
	if !m.options.Line {
		m.options.Send = func(message chat.Input) { sent = append(sent, message) }
	}
	var decoder uv.EventDecoder
	for keys != "" {
		n, event := decoder.Decode([]byte(keys))
		keys = keys[n:]
		var cmd Cmd
		for cmd, used = m.Update(event); cmd != nil; {
			cmd, _ = m.Update(cmd())
		}
	}
	return sent, used
}

func shown(m *Model) string { return ansi.Strip(strings.TrimSuffix(m.Field()+"\n"+m.Below(), "\n")) }

func TestKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"a\nb\x1b[13;2uc\\\rd":     "a\nb\nc\nd|",
		"one two-three\x17":        "one |",
		"one two-three\x1b\x7f":    "one two-|",
		"one two\x17\x17x \x19":    "x one two|",
		"one two\x01\x1bd":         "| two",
		"one two\x1bb\x0b\x01\x19": "two|one ",
		"a\nb\x15\x15":             "a|",
		"ab\x14":                   "ba|",
		"one two\x1f":              "one|",
		"one two\x1f\x1f\x1b_":     "one|",
		"draft\x03\x1f":            "draft|",
		"設定👨‍👩‍👧🇯🇵🇫🇷\x7f" + left + "\x7f": "設定|🇯🇵",
		"設定する\nx\nabcd" + up + up:         "設定|する\nx\nabcd",
		"Ab\x01\x04":                      "|b",
	} {
		m := New(Options{})
		if sent, _ := press(m, keys); sent != nil || m.text[:m.cursor]+"|"+m.text[m.cursor:] != want {
			t.Errorf("%q: %q at %d, sent %v; want %q", keys, m.text, m.cursor, sent, want)
		}
	}
}

func TestSubmitAndTheParentsKeys(t *testing.T) {
	m := New(Options{})
	sent, _ := press(m, "\r \rnow\rlater\x1b\r")
	if len(sent) != 2 || sent[0].Text != " now" || sent[0].FollowUp || sent[1].Text != "later" || !sent[1].FollowUp || !m.Empty() {
		t.Errorf("sent %v, and kept %q", sent, m.Value())
	}
	for _, key := range []string{esc, "\x03", "\x04", "\x1b[Z", "\x0f"} {
		if _, used := press(m, key); used {
			t.Errorf("%q was used", key)
		}
	}
}

func TestNoEnterEmptiesALine(t *testing.T) {
	for _, enter := range []string{"\r", "\n", "\x1b\r", "\x1b[13;2u"} {
		m := New(Options{Line: true})
		if _, used := press(m, "a reason"+enter); used || m.Value() != "a reason" {
			t.Errorf("%q: used %v, and left %q", enter, used, m.Value())
		}
	}
}

func TestAPasteIntoTheSearchIsCutBetweenCharacters(t *testing.T) {
	m := New(Options{History: &History{}})
	long := strings.Repeat("設", foldBytes)
	press(m, "x"+strings.Repeat("設", foldBytes/3)+"\r\x12")
	if m.Update(uv.PasteEvent{Content: long}); !strings.HasPrefix(m.Value(), "x設") {
		t.Errorf("found %q", m.Value())
	}
}

func TestPaste(t *testing.T) {
	m := New(Options{})
	m.Update(uv.PasteEvent{Content: "a\r\nb\r\x1b[2J\U000D0000 "})
	long := strings.Repeat("row\n", 40)
	m.Update(uv.PasteEvent{Content: long})
	if want := "› a\n  b\n  \\x1b[2J\uFFFD [pasted 40 lines]"; shown(m) != want {
		t.Errorf("shown %q, want %q", shown(m), want)
	}
	if press(m, "\x7f"); strings.Contains(m.Value(), "row") {
		t.Errorf("Backspace left %q", m.Value())
	}
	if sent, _ := press(m, "\x1f.\r"); len(sent) != 1 || !strings.HasSuffix(sent[0].Text, " "+long+".") {
		t.Errorf("sent %v", sent)
	}
	if m.Update(uv.PasteEvent{Content: strings.Repeat("x", maxPaste+1)}); !m.Empty() || !strings.Contains(shown(m), "8 MB") {
		t.Errorf("shown %q", shown(m))
	}
}

func TestWrappingScrollingAndLooks(t *testing.T) {
	m := New(Options{Shell: true})
	m.SetWidth(12)
	m.SetMaxHeight(2)
	press(m, "one two three 設定設定設")
	if at := m.Cursor(); shown(m) != "↑ three 設\n  定設定設" || at.X != 10 || at.Y != 1 {
		t.Errorf("shown %q, cursor %v", shown(m), at)
	}
	if press(m, "\x01"); shown(m) != "› one two \n↓ three 設" {
		t.Errorf("shown %q", shown(m))
	}
	if m.SetValue("!ls"); shown(m) != "$ !ls" {
		t.Errorf("shown %q", shown(m))
	}
}

func TestSecretIsNeitherShownNorKept(t *testing.T) {
	history := &History{}
	m := New(Options{Secret: true, History: history})
	m.Update(uv.PasteEvent{Content: "hunter2\r\n"})
	view := shown(m)
	if press(m, "\r"); view != "› •••••••" || m.Value() != "hunter2" || len(history.list()) > 0 {
		t.Errorf("shown %q, holds %q, kept %q", view, m.Value(), history.list())
	}
}

func fruits(_ context.Context, before string) (offers []complete.Completion) {
	start := strings.LastIndexByte(before, ' ') + 1
	for _, fruit := range []string{"@apple", "@apricot", "@fig"} {
		if word := before[start:]; word != "" && strings.HasPrefix(fruit, word) {
			offers = append(offers, complete.Completion{Start: start, Text: fruit + " ", Label: fruit, Detail: "\x1b[2J"})
		}
	}
	return offers
}

func TestMenu(t *testing.T) {
	m := New(Options{Complete: fruits})
	if press(m, "eat @ap"+down); shown(m) != "› eat @ap\n  @apple    \\x1b[2J\n▸ @apricot  \\x1b[2J" {
		t.Errorf("shown %q", shown(m))
	}
	if sent, _ := press(m, "\r@f\t@fig\r"); len(sent) != 1 || sent[0].Text != "eat @apricot @fig @fig" {
		t.Errorf("sent %v", sent)
	}
	if _, used := press(m, "@"+esc); !used || m.Below() != "" {
		t.Errorf("Esc left %q", shown(m))
	}
}

func TestOnlyTheLastCompletionCounts(t *testing.T) {
	m := New(Options{Complete: fruits})
	stale, _ := m.Update(uv.KeyPressEvent{Text: "@"})
	last, _ := m.Update(uv.KeyPressEvent{Text: "f"})
	m.Update(uv.KeyPressEvent{Code: uv.KeyTab})
	if m.Update(stale()); shown(m) != "› @f" {
		t.Errorf("shown %q", shown(m))
	}
	if m.Update(last()); m.Value() != "@fig " {
		t.Errorf("an early Tab gave %q", m.Value())
	}
}

func TestAnyKeysKeepTheViewInBounds(t *testing.T) {
	keys := []string{"a", "word ", " ", "設", "👍🏽", "e\u0301", "🇯🇵", "@", "\t", "\n", "\r", "\x7f", up, down, left, esc, "\x01", "\x0b", "\x12", "\x14", "\x17", "\x19", "\x1f", "\x1b_", "paste", "fold"}
	proptest.Check(t, 60, func(t *rapid.T) {
		m, width := New(Options{Complete: fruits, History: &History{}}), rapid.IntRange(8, 30).Draw(t, "width")
		m.SetWidth(width)
		m.SetMaxHeight(3)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 20, 80).Draw(t, "keys") {
			switch key {
			case "paste":
				m.Update(uv.PasteEvent{Content: "\u0301\t\u200d\xff"})
			case "fold":
				m.Update(uv.PasteEvent{Content: strings.Repeat("x\n", 20)})
			default:
				press(m, key)
			}
			for line := range strings.SplitSeq(shown(m), "\n") {
				if ansi.StringWidth(line) > width {
					t.Fatalf("too wide: %q", line)
				}
			}
			if at := m.Cursor(); at.X >= width || at.Y < 0 || at.Y > strings.Count(m.Field(), "\n") || at.Y > 2 {
				t.Fatalf("cursor at %v in %q", at, shown(m))
			}
		}
	})
}
