package session

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A session's Status is that with which its last task ended, or one of these.
const (
	Running    = "running"
	Unfinished = "unfinished" // its process was killed
	Branched   = "branched"   // it was taken back, and has not gone on yet
	Damaged    = "damaged"
)

// Overview is what a list says of a session.
type Overview struct {
	Saved
	Root    string    `json:"root"`
	Title   string    `json:"title"` // the start of its first task; empty only if it has none
	Status  string    `json:"status"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Entries int       `json:"entries"`
	Problem string    `json:"problem,omitempty"` // for Damaged
}

// Overview reads only the two ends of the journal, so it misses damage in between.
func (s Saved) Overview() Overview {
	o := Overview{Saved: s}
	if err := o.read(); err != nil {
		o.Status, o.Problem = Damaged, err.Error()
	} else if s.Running() {
		o.Status = Running
	}
	return o
}

func (o *Overview) read() error {
	file, err := os.Open(o.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	o.Updated = info.ModTime().UTC()
	if err := o.readStart(bufio.NewReaderSize(file, 8<<10)); err != nil {
		return err
	}
	for size := int64(2 << 10); o.Status == ""; size *= 8 {
		tail := make([]byte, min(size, info.Size()))
		if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
			return err
		}
		if err := o.readEnd(tail); err != nil {
			return err
		}
		if size >= info.Size() {
			o.Status = cmp.Or(o.Status, Unfinished)
		}
	}
	return nil
}

func (o *Overview) readStart(journal *bufio.Reader) error {
	for number := 1; ; number++ {
		line, err := journal.ReadBytes('\n')
		if err != nil && number > 1 {
			return nil // nothing has been said yet
		}
		var e Entry
		if err := e.decode(o.Path, number, line); err != nil {
			return err
		}
		switch e.Kind {
		case Start:
			o.Root, o.Started = e.Header.Root, e.Time
		case Task, Queued:
			o.Title = cmp.Or(e.Headline(), "(no text)") // as of an image alone
			return nil
		}
	}
}

// readEnd sets the Status, if the whole lines of tail tell it.
func (o *Overview) readEnd(tail []byte) error {
	lines := bytes.Split(tail, []byte("\n"))
	for _, line := range slices.Backward(lines[1:max(1, len(lines)-1)]) {
		var e Entry
		if json.Unmarshal(line, &e) != nil {
			return fmt.Errorf("%s: the journal is damaged near its end", o.Path)
		}
		if e.ID > o.Entries {
			o.Entries, o.Updated = e.ID, e.Time
		}
		switch e.Kind {
		case Done:
			o.Status = e.Status
		case Branch:
			o.Status = Branched
		case Task, Reply, Result, Action, Test:
			o.Status = Unfinished
		default:
			continue
		}
		break
	}
	return nil
}

// Headline is the start of the first line of what e asks for.
func (e Entry) Headline() string {
	const most = 100
	text := e.Text
	if e.Terms != nil {
		text = cmp.Or(text, e.Terms.Query, e.Terms.Brief)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if short := fmt.Sprintf("%.*s", most, line); len(short) < len(line) {
		return short + "…"
	}
	return strings.TrimSpace(line)
}
