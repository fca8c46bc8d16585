package web

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/tools"
)

// maxWeight is the bytes of text past which a feed drops its oldest events. Most of that text is shared with the journal.
const maxWeight = 64 << 20

// record is an event with its number.
type record struct {
	seq    int
	event  event.Event
	time   time.Time // zero for one that comes from the journal
	round  int       // of the conversation, from 1
	weight int
}

// forPage is the record as a page gets it.
func (r record) forPage() object {
	view := r.view()
	if nested, ok := r.event.(event.Nested); ok {
		inner, _ := view["event"].(object)
		explainResult(inner, nested.Event)
	}
	explainResult(view, r.event)
	return view
}

// explainResult adds what a page would otherwise have to read out of a text that is written for the model.
func explainResult(view object, ev event.Event) {
	result, ok := ev.(event.ToolResult)
	if ok && result.Status == tools.Denied {
		view["refusal"] = result.Refusal
	}
	if ok && result.Outcome() != result.Text {
		view["outcome"] = result.Outcome()
	}
}

// partial is the reasoning or text that the model is still writing.
type partial struct {
	id   int // 0 if there is none
	kind string
	text string
}

// feed keeps what a chat has emitted. Pages read it at their own pace, and so cannot hold the chat up.
type feed struct {
	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each change
	now     snapshot

	text           strings.Builder // of the partial
	partials       int             // so far
	weight, budget int
	rounds         int
	inRound        bool
	replaying      int           // how many of the saved events that follow a Began are yet to come
	shells         []placedShell // of an earlier chat, to go among those events
}

// snapshot is a feed at one time. Nothing in it changes afterwards.
type snapshot struct {
	records  []record
	drafts   []record // the requests for a draft that no page has had
	said     int      // counts the user's messages
	last     int      // the latest number
	resetAt  int      // a page that has not had this number must start anew
	trimmed  bool     // the oldest have been forgotten
	partial  partial
	state    *chat.State
	question *command.Question
	loading  bool // saved events are still being replayed
	closed   bool
}

func newFeed(shells ...placedShell) *feed {
	return &feed{changed: make(chan struct{}), budget: maxWeight, shells: shells}
}

// watch gives the present, and a channel that is closed at the next change.
func (f *feed) watch() (snapshot, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now, f.changed
}

func (f *feed) asking() bool {
	now, _ := f.watch()
	return now.question != nil
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now.closed, f.now.loading = true, false
	f.wake()
}

func (f *feed) wake() {
	close(f.changed)
	f.changed = make(chan struct{})
}

// take is the chat's listener.
func (f *feed) take(ev event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if began, ok := ev.(chat.Began); ok {
		f.begin(began)
	} else {
		f.apply(ev)
		if f.replaying > 0 {
			f.replaying--
			f.now.resetAt = f.now.last
		}
	}
	f.now.loading = f.replaying > 0
	if !f.now.loading {
		f.wake()
	}
}

func (f *feed) begin(began chat.Began) {
	f.text.Reset()
	f.now.said = 0
	f.now.records, f.now.trimmed, f.now.partial = nil, false, partial{}
	f.weight, f.rounds, f.inRound, f.replaying = 0, 0, false, began.Events
	f.add(began)
	f.now.resetAt = f.now.last
}

// apply keeps only the latest state and question, joins pieces of text, and drops what no page shows.
func (f *feed) apply(ev event.Event) {
	switch e := ev.(type) {
	case event.Said:
		f.restoreShells(f.now.said)
		f.now.said++
		f.add(e)
	case command.Request:
		f.add(e)
		if e.Action == command.Draft {
			f.now.drafts = append(slices.Clip(f.now.drafts), f.now.records[len(f.now.records)-1])
		}
	case chat.State:
		if e.Session != "" {
			f.restoreShells(math.MaxInt)
		}
		f.now.state, f.replaying = &e, 0 // a replay has no State, so this one is past its end
	case command.Question:
		f.now.question = &e
	case chat.Settled:
		f.now.question = nil
	case event.Text:
		f.extendPartial(e.Type(), e.Text)
	case event.Reasoning:
		f.extendPartial(e.Type(), e.Text)
	case event.Discarded: // reasoning that had ended is a record already, and stays above the remark
		f.dropPartial()
		f.add(e)
	case event.Requesting:
		f.endPartial()
		f.enterRound()
		f.add(event.Requesting{Turn: e.Turn, Step: e.Step})
	case event.Replied:
		f.endPartial()
		f.enterRound()
		f.add(e)
		f.inRound = false
	case event.ToolCall:
		e.Old, e.New = "", ""
		f.add(e)
	case event.Nested:
		switch inner := e.Event.(type) {
		case event.ToolCall:
			inner.Old, inner.New = "", ""
			f.add(event.Nested{Subagent: e.Subagent, Event: inner})
		case event.ToolResult, event.Notice, event.Done:
			f.add(e)
		}
	default:
		f.add(ev)
	}
}

// restoreShells adds the earlier chat's !commands, up to those that followed so many messages.
func (f *feed) restoreShells(said int) {
	for ; len(f.shells) > 0 && f.shells[0].after <= said; f.shells = f.shells[1:] {
		f.add(f.shells[0].step)
	}
}

// deliver notes that a page has had the events up to seq, and reports whether a draft was among them.
func (f *feed) deliver(seq int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	due := len(f.now.drafts)
	f.now.drafts = slices.DeleteFunc(slices.Clone(f.now.drafts), func(r record) bool { return r.seq <= seq })
	return len(f.now.drafts) < due
}

// enterRound may be called again within a round, as a replay has no Requesting to open one.
func (f *feed) enterRound() {
	if !f.inRound {
		f.rounds, f.inRound = f.rounds+1, true
	}
}

func (f *feed) extendPartial(kind, piece string) {
	f.enterRound()
	if f.now.partial.kind != kind {
		f.endPartial()
		f.partials++
	}
	f.text.WriteString(piece)
	f.now.partial = partial{f.partials, kind, f.text.String()}
}

func (f *feed) endPartial() {
	switch s := f.now.partial; {
	case strings.TrimSpace(s.text) == "":
	case s.kind == (event.Text{}).Type():
		f.add(event.Text{Text: s.text})
	default:
		f.add(event.Reasoning{Text: s.text})
	}
	f.dropPartial()
}

func (f *feed) dropPartial() {
	f.now.partial = partial{}
	f.text.Reset()
}

func (f *feed) add(ev event.Event) {
	f.now.last++
	r := record{seq: f.now.last, event: ev, round: f.rounds, weight: weigh(ev)}
	if f.replaying == 0 {
		r.time = time.Now()
	}
	f.now.records, f.weight = append(f.now.records, r), f.weight+r.weight
	if f.weight <= f.budget {
		return
	}
	kept := f.now.records
	for ; f.weight > f.budget/4*3 && len(kept) > 1; kept = kept[1:] {
		f.weight -= kept[0].weight
	}
	f.now.records, f.now.trimmed = slices.Clone(kept), true
}

// index is that of the first record whose number is at least seq.
func (m snapshot) index(seq int) int {
	at, _ := slices.BinarySearchFunc(m.records, seq, func(r record, seq int) int { return cmp.Compare(r.seq, seq) })
	return at
}

// weigh estimates the bytes that an event holds, whatever its type.
func weigh(ev event.Event) int { return 200 + weighValue(reflect.ValueOf(ev)) }

func weighValue(v reflect.Value) (weight int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		return weighValue(v.Elem())
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return v.Len()
		}
		for i := range v.Len() {
			weight += 8 + weighValue(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				weight += weighValue(field)
			}
		}
	default:
	}
	return weight
}
