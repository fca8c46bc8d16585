package web

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func modelless(t *testing.T) (*chats, chat.Options) {
	t.Setenv("LODE_HOME", t.TempDir())
	cs, dir := &chats{idleTime: time.Hour}, t.TempDir()
	t.Cleanup(cs.closeAll)
	return cs, chat.Options{Dir: dir, Launcher: func(string, string, func(string)) (app.Setup, error) { return app.Setup{}, errors.New("no model") }}
}

func mustOpen(t *testing.T, cs *chats, options chat.Options) *liveChat {
	c, err := cs.open(options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAPanicEndsOnlyItsChat(t *testing.T) {
	cs, options := modelless(t)
	sound := mustOpen(t, cs, options)
	options.Launcher = func(string, string, func(string)) (app.Setup, error) { panic("broken") }
	c := mustOpen(t, cs, options)
	for now, changed := c.feed.watch(); !now.closed; now, changed = c.feed.watch() {
		<-changed
	}
	if events, _ := follow(c.feed, &cursor{}); !strings.Contains(fmt.Sprintf("%s", events), "(broken)") {
		t.Error(events)
	}
	if left := cs.all(); len(left) != 1 || left[0] != sound {
		t.Error(left)
	}
}

func TestChatsAreLimitedAndClosingMakesRoom(t *testing.T) {
	cs, options := modelless(t)
	for range maxChats {
		mustOpen(t, cs, options)
	}
	if _, err := cs.open(options); err == nil || !strings.Contains(err.Error(), "32 chats are open") {
		t.Fatal(err)
	}
	cs.close(cs.all()[0])
	mustOpen(t, cs, options)
}

func TestAKeyThatComesInPiecesIsNeverStreamed(t *testing.T) {
	const key = "sk-0123456789abcdefghijs"
	t.Setenv("OPENAI_API_KEY", key)
	s, f, page, heard := quietServer(t), newFeed(), partialRenderer{}, ""
	for _, piece := range "so it is " + key + ", sk-1." {
		f.take(event.Text{Text: string(piece)})
		now, _ := f.watch()
		now.partial.text = s.mask.hidePartial(now.partial.text)
		if ev := page.next(now.partial); ev != nil {
			if ev["first"] != (heard == "") {
				t.Error(ev)
			}
			heard += fmt.Sprint(ev["text"])
		}
	}
	if want := "so it is " + s.mask.hide(key) + ", sk-1."; heard != want || strings.Contains(heard, "0123") {
		t.Errorf("%q, and not %q", heard, want)
	}
}
