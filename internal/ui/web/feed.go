package web

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
)

// A feed forgets its oldest events past this weight, in bytes of text. Most of that text is the journal's, and no copy.
const maxWeight = 64 << 20

// record is an event with its number.
type record struct {
	seq    int
	event  event.Event
	time   time.Time // zero for one that comes from the journal
	round  int       // of the conversation, from 1
	weight int
}

// speech is the reasoning or text that the model is in the middle of.
type speech struct {
	id   int // 0 if there is none
	kind string
	text string
}

// feed keeps what a chat has emitted. Pages read it at their own pace, and so cannot hold the chat up.
type feed struct {
	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each change
	now     moment

	said           strings.Builder
	speeches       int
	weight, budget int
	rounds         int
	inRound        bool
	replaying      int // events that are yet to come of the past after a Began
}

// moment is a feed at one time. Nothing in it changes afterwards.
type moment struct {
	records  []record
	last     int  // the latest number
	past     int  // a page that has not had this number must start anew
	trimmed  bool // the oldest have been forgotten
	speech   speech
	state    *chat.State
	question *command.Question
	halfway  bool // through the past
	closed   bool
}

func newFeed() *feed { return &feed{changed: make(chan struct{}), budget: maxWeight} }

// look gives the present, and a channel that is closed when that has passed.
func (f *feed) look() (moment, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now, f.changed
}

func (f *feed) asksNothing() bool {
	now, _ := f.look()
	return now.question == nil
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now.closed, f.now.halfway = true, false
	f.wake()
}

func (f *feed) wake() {
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *feed) take(ev event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if began, ok := ev.(chat.Began); ok {
		f.begin(began)
	} else if f.sort(ev); f.replaying > 0 {
		f.replaying--
		f.now.past = f.now.last
	}
	if f.now.halfway = f.replaying > 0; !f.now.halfway {
		f.wake()
	}
}

func (f *feed) begin(began chat.Began) {
	f.said.Reset()
	f.now.records, f.now.trimmed, f.now.speech = nil, false, speech{}
	f.weight, f.rounds, f.inRound, f.replaying = 0, 0, false, began.Events
	f.add(began)
	f.now.past = f.now.last
}

func (f *feed) sort(ev event.Event) {
	switch e := ev.(type) {
	case chat.State:
		f.now.state, f.replaying = &e, 0 // no past has one, so it ends a past whose pieces were joined
	case command.Question:
		f.now.question = &e
	case chat.Settled:
		f.now.question = nil
	case event.Text:
		f.speak(e.Type(), e.Text)
	case event.Reasoning:
		f.speak(e.Type(), e.Text)
	case event.Requesting:
		f.endSpeech()
		f.enterRound()
		f.add(event.Requesting{Turn: e.Turn, Step: e.Step})
	case event.Replied:
		f.endSpeech()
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

// enterRound allows for a past, which has no Requesting.
func (f *feed) enterRound() {
	if !f.inRound {
		f.rounds, f.inRound = f.rounds+1, true
	}
}

func (f *feed) speak(kind, piece string) {
	if f.enterRound(); f.now.speech.kind != kind {
		f.endSpeech()
		f.speeches++
	}
	f.said.WriteString(piece)
	f.now.speech = speech{f.speeches, kind, f.said.String()}
}

func (f *feed) endSpeech() {
	switch s := f.now.speech; {
	case strings.TrimSpace(s.text) == "":
	case s.kind == (event.Text{}).Type():
		f.add(event.Text{Text: s.text})
	default:
		f.add(event.Reasoning{Text: s.text})
	}
	f.now.speech = speech{}
	f.said.Reset()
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
func (m moment) index(seq int) int {
	at, _ := slices.BinarySearchFunc(m.records, seq, func(r record, seq int) int { return cmp.Compare(r.seq, seq) })
	return at
}
