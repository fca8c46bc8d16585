package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/markup"
)

func follow(f *feed, r *cursor) (events []object, types string) {
	now, _ := f.watch()
	events = r.catchUp(now)
	f.deliver(r.seq)
	for _, ev := range events {
		types += fmt.Sprint(" ", ev["type"])
	}
	return events, strings.TrimSpace(types)
}

func takeRound(f *feed, n int) {
	f.take(event.Text{Text: fmt.Sprint("round ", n)})
	f.take(event.Replied{})
	f.take(event.ToolCall{ID: "c"})
	f.take(event.ToolResult{ID: "c", Text: strings.Repeat("x", 1000)})
}

func TestAPastComesInWholeRoundsAndPagesCoverIt(t *testing.T) {
	f, page := newFeed(), cursor{}
	f.take(chat.Began{Events: 4 * 500})
	for n := range 500 {
		if _, types := follow(f, &page); types != "" {
			t.Fatalf("halfway through the past: %s", types)
		}
		takeRound(f, n)
	}
	f.take(command.Request{Action: command.Draft, Text: "taken back"})
	events, types := follow(f, &page)
	if recent := events[0]["events"].([]object); types != "reset client_request" || len(recent) > pageEvents+4 || recent[len(recent)-1]["round"] != 500 {
		t.Fatalf("%s, with %d events", types, len(recent))
	}
	if _, types := follow(f, &cursor{seq: -1}); types != "reset" {
		t.Errorf("after a reload: %s", types)
	}
	now, _ := f.watch()
	var all []object
	for before := now.last + 1; before != 0; {
		page := now.page(now.index(before))
		events := page["events"].([]object)
		if first := events[0]["type"]; first != "text" && first != "began" {
			t.Errorf("a page begins with %s", first)
		}
		all, before = slices.Concat(events, all), page["earlier"].(int)
	}
	if len(all) != 2001 { // all but the request
		t.Errorf("the pages have %d events", len(all))
	}
}

func TestAFeedIsBoundedAndAPageThatFellBehindStartsAnew(t *testing.T) {
	f, slow, quick := newFeed(), cursor{}, cursor{}
	f.budget = 50 << 10
	for n := range 200 {
		takeRound(f, n)
		if _, types := follow(f, &quick); types != "text reply tool_call tool_result" {
			t.Fatalf("round %d: %s", n, types)
		}
	}
	events, types := follow(f, &slow)
	if now, _ := f.watch(); len(now.records) > 4*50 || types != "reset" || events[0]["trimmed"] != true {
		t.Errorf("%d events are kept, and the slow page gets: %s", len(now.records), types)
	}
}

func TestAPageThatJoinsInMidReplyGetsAllOfIt(t *testing.T) {
	f, page := newFeed(), cursor{}
	f.take(event.Text{Text: "One.\n\nTw"})
	follow(f, &page)
	f.take(event.Text{Text: "o."})
	late, _ := follow(f, &cursor{})
	if e := late[0]; e["first"] != true || e["html"] != markup.HTML("One.") || e["tail"] != markup.HTML("Two.") {
		t.Error(e)
	}
	if events, _ := follow(f, &page); events[0]["first"] != false || events[0]["html"] != "" || events[0]["text"] != "o." {
		t.Error(events)
	}
	f.take(event.Replied{})
	if events, types := follow(f, &page); types != "text reply" || events[0]["html"] != markup.HTML("One.\n\nTwo.") {
		t.Error(events)
	}
}

func TestStreamingRendersABoundedTailAndLosesNothing(t *testing.T) {
	for name, shape := range map[string][2]string{
		"prose": {"", "A zéta.\n\n"}, "a list": {"", "- zéta\n"}, "one line": {"", "zéta é "}, "code": {"```go\n", "// zéta\n\n"},
	} {
		text, final, tail := shape[0]+strings.Repeat(shape[1], 2000), "", ""
		var p partialRenderer
		for end := 0; end < len(text); {
			end = min(end+97*len(shape[1]), len(text))
			ev := p.next(partial{1, "text", text[:end]})
			if final, tail = final+ev["html"].(string), ev["tail"].(string); end-p.final > maxTail {
				t.Fatalf("%s: the tail has %d bytes", name, end-p.final)
			}
		}
		if n := strings.Count(final+tail, "é"); n != strings.Count(text, "é") || name == "code" && strings.Contains(final+tail, "<p>") {
			t.Errorf("%s: %d marks are left in %.300s", name, n, final)
		}
	}
}
