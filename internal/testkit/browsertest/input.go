package browsertest

import (
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

// Click clicks the first visible element that matches selector, once nothing covers it and it is enabled.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.ClickText(selector, "")
}

// ClickText is Click for one that holds text.
func (p *Page) ClickText(selector, text string) {
	p.t.Helper()
	middle := p.until(fmt.Sprintf("%s with %q to take a click", selector, text), `(e => {
		if (!e || e.disabled) return null;
		e.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"});
		const box = e.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		return e.contains(document.elementFromPoint(x, y)) ? {x, y} : null;
	})(`+find(selector, text)+")").Value
	p.check(p.Rod.Mouse.MoveTo(proto.Point{X: middle.Get("x").Num(), Y: middle.Get("y").Num()}))
	p.check(p.Rod.Mouse.Click(proto.InputMouseButtonLeft, 1))
}

// Type focuses the first visible element that matches selector, and inserts text at its cursor.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.until(selector+" to take the focus", "(e => !!e && (e.focus(), document.activeElement === e))("+find(selector, "")+")")
	p.check(p.Rod.InsertText(text))
}

// Press presses each key in turn: a character, or a name such as "Enter", "ArrowDown" or "Control+k".
func (p *Page) Press(keys ...string) {
	p.t.Helper()
	named := map[string]input.Key{
		"Enter": input.Enter, "Escape": input.Escape, "Tab": input.Tab, "Backspace": input.Backspace, "Delete": input.Delete,
		"Space": input.Space, "Home": input.Home, "End": input.End, "PageUp": input.PageUp, "PageDown": input.PageDown,
		"ArrowUp": input.ArrowUp, "ArrowDown": input.ArrowDown, "ArrowLeft": input.ArrowLeft, "ArrowRight": input.ArrowRight,
		"Control": input.ControlLeft, "Shift": input.ShiftLeft, "Alt": input.AltLeft, "Meta": input.MetaLeft,
	}
	for _, chord := range keys {
		actions := p.Rod.KeyActions()
		for name := range strings.SplitSeq(chord, "+") {
			key, known := named[name]
			if len(name) == 1 {
				key = input.Key(name[0])
			} else if !known {
				p.t.Fatalf("there is no key %q", name)
			}
			actions.Press(key)
		}
		p.check(actions.Do())
	}
}
