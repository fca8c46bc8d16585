package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lode/lode/retrieve"
)

// eachRequest tries n = 1, 2, ... until try reports that there was no nth request.
func eachRequest(t *testing.T, atLeast int, try func(n int) bool) {
	t.Helper()
	n := 1
	for try(n) && !t.Failed() {
		n++
	}
	if t.Failed() {
		t.Logf("that was at request %d", n)
	} else if n <= atLeast {
		t.Errorf("there were only %d requests", n-1)
	}
}

func TestPublisherCutOffAtEveryRequest(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{false, true} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			t.Parallel()
			s, commits := newSite(t), editions(t, 3)
			publish(t, s.Cluster, commits[0])
			var outcomes []int
			eachRequest(t, 10, func(n int) bool {
				// The publication that clears up is the next round's old one.
				old, next, last := commits[0], commits[1], commits[2]
				commits = []commit{last, old, next}
				var seen atomic.Int32
				var applying sync.Mutex
				_, err := s.through(t, func(x *exchange) {
					applying.Lock()
					defer applying.Unlock()
					if i := int(seen.Add(1)); i < n {
						x.pass()
						return
					} else if i == n && applied {
						x.apply(httptest.NewRecorder())
					}
					x.hangUp()
				}).Publish(t.Context(), next.Publication)
				applying.Lock()
				defer applying.Unlock()
				outcome, problem := showing(t.Context(), s.Cluster, old, next)
				if outcomes = append(outcomes, outcome); problem != nil || err == nil && outcome != 1 {
					t.Errorf("publishing gave %v, and searching commit %d and %v", err, outcome, problem)
				}
				publish(t, s.Cluster, last)
				s.wantOnly(t, last)
				return int(seen.Load()) >= n
			})
			if !slices.Contains(outcomes, 0) || !slices.Contains(outcomes[:len(outcomes)-1], 1) {
				t.Errorf("the cuts left the commits %v, want some of each", outcomes)
			}
		})
	}
}

func TestPublisherOutlivesALostReply(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 2)
	publish(t, s.Cluster, commits[0])
	eachRequest(t, 3, func(n int) bool {
		var writes atomic.Int32
		receipt := publish(t, s.through(t, func(x *exchange) {
			if (x.is("/_doc/") || x.is("/_bulk") || x.is("/_delete")) && int(writes.Add(1)) == n {
				x.apply(httptest.NewRecorder())
				x.hangUp()
			}
			x.pass()
		}), commits[n%2])
		if receipt.Sent != 3 || receipt.Removed != 1 || receipt.Superseded {
			t.Errorf("the receipt is %+v", receipt)
		}
		s.wantOnly(t, commits[n%2])
		return int(writes.Load()) >= n
	})
}

func TestLateCopyOfARequestBringsNothingBack(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 2)
	copies := make(chan *exchange, maxSenders)
	publish(t, s.through(t, func(x *exchange) {
		if x.pass(); x.is("/_bulk") {
			copies <- x
		}
	}), commits[0])
	publish(t, s.Cluster, commits[1])
	for range max(len(copies), 1) {
		(<-copies).apply(httptest.NewRecorder())
	}
	check(t, s.refresh(t.Context()))
	s.wantOnly(t, commits[1])
}

func TestPublishersAtOnce(t *testing.T) {
	t.Parallel()
	for _, n := range []int{2, 4} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			s, commits := newSite(t), editions(t, 1+n)
			publish(t, s.Cluster, commits[0])
			var claiming, publishing, searching sync.WaitGroup
			claiming.Add(n)
			for _, what := range commits[1:] {
				// None goes on until all have begun, or they might not overlap.
				c, _ := s.pausing(t, "-files/_search", 1, func() { claiming.Done(); claiming.Wait() })
				publishing.Go(func() {
					if _, err := c.Publish(t.Context(), what.Publication); err != nil {
						t.Error(err)
					}
				})
			}
			var done atomic.Bool
			searching.Go(func() {
				for latest := 0; !done.Load(); {
					now, err := showing(t.Context(), s.Cluster, commits...)
					if err != nil || now < latest {
						t.Errorf("after commit %d a search gave commit %d and %v", latest, now, err)
						return
					}
					latest = now
				}
			})
			publishing.Wait()
			done.Store(true)
			searching.Wait()
			s.wantOnly(t, commits[n])
		})
	}
}

func TestFirstPublishersAtOnce(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), editions(t, 1)[0]
	names := []string{"ark", "pen", "zoo"}
	var publishing sync.WaitGroup
	for _, name := range names {
		publishing.Go(func() {
			if _, err := s.Publish(t.Context(), c.as(name).Publication); err != nil {
				t.Error(err)
			}
		})
	}
	publishing.Wait()
	for _, name := range names {
		s.wantOnly(t, c.as(name))
	}
}

// elsewhere publishes from a proxy's goroutine, where a test cannot be stopped.
func (s site) elsewhere(t *testing.T, what commit) func() {
	return func() {
		if _, err := s.Publish(t.Context(), what.Publication); err != nil {
			t.Error(err)
		}
	}
}

func TestPausedPublisher(t *testing.T) {
	t.Parallel()
	steps := []struct {
		part string
		n    int
	}{{"/_doc/", 1}, {"-files/_search", 1}, {"/_bulk", 1}, {"/_doc/", 2}, {"/_delete", 1}, {"/_doc/", 3}}
	for _, other := range []string{"earlier", "later", "removal"} {
		t.Run(other, func(t *testing.T) {
			t.Parallel()
			s, commits := newSite(t), editions(t, 4)
			for i, step := range steps {
				name, swapped := fmt.Sprint("zoo", i), i >= 4
				mine, theirs := commits[2].as(name), commits[map[string]int{"earlier": 1, "later": 3}[other]].as(name)
				publish(t, s.Cluster, commits[0].as(name))
				meanwhile := s.elsewhere(t, theirs)
				if other == "removal" {
					meanwhile = func() {
						if err := s.Remove(t.Context(), name); err != nil {
							t.Error(err)
						}
					}
				}
				c, paused := s.pausing(t, step.part, step.n, meanwhile)
				if receipt := publish(t, c, mine); !paused() || receipt.Superseded != (other == "later" && !swapped) {
					t.Errorf("%v: paused is %t, and the receipt %+v", step, paused(), receipt)
				}
				switch {
				case other == "removal" && swapped:
					if _, err := s.Find(t.Context(), name); !errors.Is(err, ErrBadName) || s.documents(t, s.chunks(), name) > 0 {
						t.Errorf("%v: the repository is still there: %v", step, err)
					}
				case other == "later" || swapped:
					s.wantOnly(t, theirs)
				default:
					s.wantOnly(t, mine)
				}
			}
		})
	}
}

func TestLaterCommitStaysThatComesBetweenTwoAttempts(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 3)
	overtake, supersede := sync.OnceFunc(s.elsewhere(t, commits[0])), sync.OnceFunc(s.elsewhere(t, commits[2]))
	receipt := publish(t, s.through(t, func(x *exchange) {
		if x.is("/_bulk") {
			overtake()
		} else if x.is("/_delete") {
			supersede()
		}
		x.pass()
	}), commits[1])
	if !receipt.Superseded || receipt.Commit != commits[2].Commit {
		t.Errorf("the receipt is %+v", receipt)
	}
	s.wantOnly(t, commits[2])
}

func TestPausedSearchAndRead(t *testing.T) {
	t.Parallel()
	for name, read := range map[string]func(context.Context, *Cluster, commit) error{
		"search": func(ctx context.Context, c *Cluster, want commit) error {
			_, err := showing(ctx, c, want)
			return err
		},
		"read": func(ctx context.Context, c *Cluster, want commit) error {
			file, text, err := c.Read(ctx, want.Name+":a.txt")
			if err == nil && (text != want.files["a.txt"] || file.Commit != want.Commit) {
				return fmt.Errorf("read %q from %+v", text, file)
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, commits := newSite(t), editions(t, 2)
			publish(t, s.Cluster, commits[0])
			eachRequest(t, 3, func(n int) bool {
				c, paused := s.pausing(t, "", n, s.elsewhere(t, commits[n%2]))
				if err := read(t.Context(), c, commits[n%2]); err != nil && paused() {
					t.Error(err)
				}
				return paused()
			})
		})
	}
}

// A search that has met a publication under way leaves its documents out when it asks again.
func TestPublicationEndsBetweenASearchsPasses(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), history(t, nil, tree{"a.txt": "walrus one"}, tree{"a.txt": "walrus two"})
	publish(t, s.Cluster, commits[0])
	s.strand(t, commits[1])
	c, _ := s.pausing(t, "/_msearch", 2, s.elsewhere(t, commits[1]))
	_, err := showing(t.Context(), c, commits[1])
	check(t, err)
}

func TestOrphansDoNotCrowdOutHits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Each crowd fills every arm, and the second shows only once the first is hidden.
	commits := history(t, nil, tree{"a.txt": "a walrus among many other words"}, numbered(chunkDepth, "walrus walrus"), numbered(chunkDepth, "walrus"))
	publish(t, s.Cluster, commits[0])
	s.strand(t, commits[1])
	s.strand(t, commits[2].as("unpublished"))
	results, err := search(t.Context(), s.Cluster, retrieve.Request{Query: "walrus"})
	if got := places(results); err != nil || !slices.Equal(got, []string{"team/zoo:a.txt"}) {
		t.Errorf("found %q, %v", got, err)
	}
}

func TestManifestWithMoreExceptionsThanAQueryHolds(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 2)
	publish(t, s.Cluster, commits[0])
	must(s.amend(t.Context(), commits[0].Name, func(m *manifest) error {
		const many = 70_000
		for i := range many {
			m.Retired = append(m.Retired, fileID(fmt.Sprintf("%06d.1", i)))
		}
		m.Claimed += many
		return nil
	}))
	publish(t, s.Cluster, commits[1])
	s.wantOnly(t, commits[1])
}
