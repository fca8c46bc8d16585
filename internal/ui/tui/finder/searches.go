package finder

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// searches runs one search at a time, for the latest query.
type searches struct {
	answers    chan answer
	notices    chan string
	progressed chan struct{}
	doing      atomic.Pointer[string] // progress in words

	questions chan question
	cancel    context.CancelFunc // of the last question
	ctx       context.Context
}

type question struct {
	ctx   context.Context
	query string
}

type answer struct {
	query   string
	results []retrieve.Result
	took    time.Duration
	err     error
	fatal   bool // no query would fare better
}

func newSearches() *searches {
	return &searches{
		answers: make(chan answer), notices: make(chan string, 8), progressed: make(chan struct{}, 1),
		questions: make(chan question, 1), cancel: func() {},
	}
}

func (s *searches) start(ctx context.Context, project *project.Project, req retrieve.Request) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.ctx = ctx
	var working sync.WaitGroup
	working.Go(func() {
		defer project.Watch()()
		// Typing does not cancel the first search, which checks the flags and builds the index.
		if first := s.search(ctx, project, req, cmp.Or(strings.TrimSpace(req.Query), "main")); first.err != nil {
			first.fatal = true
			s.give(ctx, first)
			return
		}
		for {
			select {
			case q := <-s.questions:
				s.give(q.ctx, s.search(q.ctx, project, req, q.query))
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		working.Wait()
	}
}

func (s *searches) search(ctx context.Context, project *project.Project, req retrieve.Request, query string) answer {
	a, began := answer{query: query}, time.Now()
	if req.Query = query; query != "" {
		a.results, a.err = project.Search(ctx, req)
	}
	a.took = time.Since(began)
	s.show("")
	return a
}

func (s *searches) give(ctx context.Context, a answer) {
	if ctx.Err() == nil {
		select {
		case s.answers <- a:
		case <-ctx.Done():
		}
	}
}

// ask cancels the question before. It is for one goroutine.
func (s *searches) ask(query string) {
	s.cancel()
	select {
	case <-s.questions:
	default:
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.cancel = cancel
	s.questions <- question{ctx, query}
}

func (s *searches) notify(message string) {
	select {
	case s.notices <- message:
	default: // only the last of so many would be seen
	}
}

func (s *searches) progress(what string, done, total int64) {
	if total > 0 {
		what = fmt.Sprintf("%s %d%%", what, 100*done/total)
	}
	s.show(what)
}

func (s *searches) show(doing string) {
	if was := s.doing.Swap(&doing); was == nil || *was != doing {
		select {
		case s.progressed <- struct{}{}:
		default:
		}
	}
}
