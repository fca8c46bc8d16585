package session_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/agent/session"
)

func TestAMessageIsJournalledOnceOrRefused(t *testing.T) {
	journal, saved := begin(t, session.Store(t.TempDir()))
	var senders sync.WaitGroup
	results := make([]error, 40)
	for i := range results {
		senders.Go(func() {
			time.Sleep(time.Duration(i) * 10 * time.Millisecond)
			results[i] = saved.Send(context.Background(), session.Message{Turn: session.Steering, Text: fmt.Sprint(" message \xff", i)})
		})
	}
	for task := range 3 { // tasks begin and end under the senders' hands
		heard := make(chan struct{}, len(results))
		stop, err := journal.Listen(func(m session.Message) {
			if err := journal.Append(session.Entry{Kind: session.Queued, Turn: m.Turn, Text: m.Text}); err != nil {
				t.Error(err)
			}
			heard <- struct{}{}
		})
		if err != nil {
			t.Fatal(err)
		}
		if task == 0 {
			<-heard
		}
		time.Sleep(70 * time.Millisecond)
		stop()
	}
	journal.Close()
	senders.Wait()

	times := map[string]int{}
	for _, e := range journal.History().Waiting() {
		times[e.Text]++
	}
	for i, err := range results {
		if got := times[fmt.Sprint("message \uFFFD", i)]; (err != nil || got != 1) && (!errors.Is(err, session.ErrNotRunning) || got != 0) {
			t.Errorf("message %d is there %d times, after %v", i, got, err)
		}
	}
}
