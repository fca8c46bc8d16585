package opensearch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/retrieve"
)

// item is a document of a bulk request.
type item struct {
	document
	index, id string
	lines     []byte
}

func itemsOf(x *exchange) (items []item) {
	if !x.is("/_bulk") {
		return nil
	}
	for pair := range slices.Chunk(slices.Collect(bytes.Lines(x.body)), 2) {
		var action map[string]map[string]any
		it := item{lines: slices.Concat(pair...)}
		must(0, errors.Join(json.Unmarshal(pair[0], &action), json.Unmarshal(pair[1], &it.document)))
		it.index, it.id = action["index"]["_index"].(string), action["index"]["_id"].(string)
		items = append(items, it)
	}
	return items
}

func TestOnlyWhatChangedIsSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steps := []struct {
		what    string
		files   tree
		sent    []string
		removed int
	}{
		{"first", tree{"a.txt": "walrus one", "b.txt": "walrus two", "c.txt": "walrus"}, []string{"a.txt", "b.txt", "c.txt"}, 0},
		{"no change", tree{"a.txt": "walrus one", "b.txt": "walrus two", "c.txt": "walrus"}, nil, 0},
		{"edit", tree{"a.txt": "walrus edited", "b.txt": "walrus two", "c.txt": "walrus"}, []string{"a.txt"}, 0},
		{"rename", tree{"a.txt": "walrus edited", "d.txt": "walrus two", "c.txt": "walrus"}, []string{"d.txt"}, 1},
		{"delete", tree{"a.txt": "walrus edited", "d.txt": "walrus two"}, nil, 1},
		{"revert", tree{"a.txt": "walrus one", "d.txt": "walrus two", "c.txt": "walrus"}, []string{"a.txt", "c.txt"}, 0},
	}
	var trees []tree
	for _, step := range steps {
		trees = append(trees, step.files)
	}
	for i, c := range history(t, nil, trees...) {
		var mu sync.Mutex
		var sent []string
		receipt := publish(t, s.through(t, func(x *exchange) {
			mu.Lock()
			for _, it := range itemsOf(x) {
				sent = append(sent, it.Path)
			}
			mu.Unlock()
			x.pass()
		}), c)
		want := steps[i]
		// Each file has a document and one chunk.
		if slices.Sort(sent); !slices.Equal(sent, slices.Sorted(slices.Values(slices.Repeat(want.sent, 2)))) || receipt.Sent != len(want.sent) || receipt.Removed != want.removed {
			t.Errorf("%s: sent %q with the receipt %+v", want.what, sent, receipt)
		}
		s.wantOnly(t, c)
	}
}

func TestSecretsAndWithheldFilesAreNotSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := history(t, nil, tree{"a.txt": "walrus", ".env": "WALRUS=1", "node_modules/x.js": "walrus", "mine.txt": "walrus"})[0]
	c.Withhold, c.files = func(path string) bool { return path == "mine.txt" }, tree{"a.txt": "walrus"}
	publish(t, s.Cluster, c)
	s.wantOnly(t, c)
}

func TestBulkRequestsStayInBounds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var sizes, counts []int
	b := bulk{cluster: s.through(t, func(x *exchange) {
		if x.is("/_bulk") {
			sizes, counts = append(sizes, len(x.body)), append(counts, len(itemsOf(x)))
		}
		x.pass()
	})}
	check(t, s.prepare(t.Context(), nil))
	// Many small documents, some large ones, and one that is too large for any request.
	lengths := slices.Concat(slices.Repeat([]int{1}, maxBulkItems+1), slices.Repeat([]int{maxBulkBytes / 3}, 3), []int{maxBulkBytes, 1})
	for i, length := range lengths {
		check(t, b.add(t.Context(), s.files(), fmt.Sprint(i), document{Repo: "zoo", Content: make([]byte, length)}))
	}
	check(t, errors.Join(b.flush(t.Context()), s.refresh(t.Context())))
	if want := []int{maxBulkItems, 3, 1, 1, 1}; !slices.Equal(counts, want) {
		t.Errorf("the requests had %v items, want %v", counts, want)
	}
	for i, size := range sizes {
		if size > maxBulkBytes && counts[i] > 1 {
			t.Errorf("a request had %d bytes in %d items", size, counts[i])
		}
	}
	if stored := s.documents(t, s.files(), "zoo"); stored != len(lengths) {
		t.Errorf("%d documents are stored, want %d", stored, len(lengths))
	}
}

// refusing answers for the items that status gives one, and lets the node have the others.
func refusing(x *exchange, status func(item) int) {
	items := itemsOf(x)
	if items == nil {
		x.pass()
		return
	}
	var answers []object
	x.body = nil
	for _, it := range items {
		if code := status(it); code != 0 {
			answers = append(answers, object{"index": object{"status": code, "error": object{"type": "some_exception", "reason": "not this one"}}})
		} else {
			answers, x.body = append(answers, object{"index": object{"status": http.StatusCreated}}), append(x.body, it.lines...)
		}
	}
	if x.body != nil {
		x.apply(httptest.NewRecorder())
	}
	must(x.Write(lines(nil).with(object{"items": answers})))
}

func TestThrottledItemsAloneAreSentAgain(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), history(t, nil, numbered(30, "walrus"))[0]
	var mu sync.Mutex
	throttled, placed, random := 0, map[string]int{}, rand.New(rand.NewPCG(1, 1))
	publish(t, s.through(t, func(x *exchange) {
		mu.Lock()
		defer mu.Unlock()
		refusing(x, func(it item) int {
			if throttled < 40 && random.IntN(2) == 0 {
				throttled++
				return http.StatusTooManyRequests
			}
			placed[it.index+it.id]++
			return 0
		})
	}), c)
	for id, times := range placed {
		if times != 1 || throttled == 0 {
			t.Errorf("%s was placed %d times, with %d items throttled", id, times, throttled)
		}
	}
	s.wantOnly(t, c)
}

func TestRefusedItemStopsThePublication(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 2)
	publish(t, s.Cluster, commits[0])
	_, err := s.through(t, func(x *exchange) {
		refusing(x, func(it item) int { return map[string]int{"b.txt": http.StatusBadRequest}[it.Path] })
	}).Publish(t.Context(), commits[1].Publication)
	wantError(t, err, "not this one")
	_, err = showing(t.Context(), s.Cluster, commits[0])
	check(t, err)
}

func TestEveryThrottledRequestIsSentAgain(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 2)
	var mu sync.Mutex
	times := map[string]int{}
	c := s.through(t, func(x *exchange) {
		mu.Lock()
		request := x.request.URL.String() + string(x.body)
		times[request]++
		busy := times[request]%2 == 1
		mu.Unlock()
		if busy {
			x.WriteHeader(http.StatusTooManyRequests)
		} else {
			x.pass()
		}
	})
	for _, what := range commits {
		publish(t, c, what)
		s.wantOnly(t, what)
	}
	check(t, c.Remove(t.Context(), commits[0].Name))
}

func TestListAndRemove(t *testing.T) {
	t.Parallel()
	s, commits, ctx := newSite(t), editions(t, 2), t.Context()
	wantListed := func(want ...string) {
		t.Helper()
		var got []string
		for _, r := range must(s.List(ctx)) {
			got = append(got, fmt.Sprint(r.Name, " ", r.Commit, " ", r.Files, " ", r.Chunks))
		}
		if !slices.Equal(got, want) {
			t.Errorf("listed %q, want %q", got, want)
		}
	}
	wantUnknown := func(err error) {
		t.Helper()
		if !errors.Is(err, ErrBadName) {
			t.Errorf("got %v, want ErrBadName", err)
		}
	}
	wantListed()
	wantUnknown(s.Remove(ctx, "Zoo"))
	_, err := search(ctx, s.Cluster, retrieve.Request{Query: "walrus"})
	wantError(t, err, "nothing is published")

	zoo, ark := commits[0].as("Zoo"), commits[1].as("ark")
	publish(t, s.Cluster, zoo)
	publish(t, s.Cluster, ark)
	s.strand(t, zoo.as("stopped"))
	wantListed("ark "+ark.Commit+" 4 4", "Zoo "+zoo.Commit+" 4 4")
	wantUnknown(s.Remove(ctx, "never"))

	for _, name := range []string{"zoo", "zoo", "stopped"} {
		check(t, s.Remove(ctx, name))
		if left := s.documents(t, s.files(), name) + s.documents(t, s.chunks(), name); left > 0 {
			t.Errorf("%d documents of %s are left", left, name)
		}
	}
	wantListed("ark " + ark.Commit + " 4 4")
	_, err = s.Find(ctx, "zoo")
	wantUnknown(err)
	_, err = showing(ctx, s.Cluster, zoo)
	wantUnknown(err)
	s.wantOnly(t, ark)

	publish(t, s.Cluster, zoo)
	s.wantOnly(t, zoo)
	if found := must(s.Find(ctx, "ZOO")); found.Commit != zoo.Commit || !found.Committed.Equal(zoo.Committed) {
		t.Errorf("found %+v", found)
	}
}

func TestEarlierCommitReplacesALaterWithANotice(t *testing.T) {
	t.Parallel()
	s, commits := newSite(t), editions(t, 2)
	publish(t, s.Cluster, commits[1])
	var notices string
	commits[0].Notify = func(notice string) { notices += notice }
	must(s.Publish(t.Context(), commits[0].Publication))
	s.wantOnly(t, commits[0])
	if !strings.Contains(notices, commits[1].Commit[:7]+", which is later") {
		t.Errorf("the notices were %q", notices)
	}
}

func TestBadPublicationIsRefusedBeforeAnyRequest(t *testing.T) {
	c := must(Open(closedPort()))
	for _, name := range []string{"", "/a", "a/", "a//b", "..", "a/./b", "a b", "a\nb", "a:b", "a@b", "a*", "\u212a", "海象", strings.Repeat("a", 201)} {
		if _, err := c.Publish(t.Context(), Publication{Name: name}); !errors.Is(err, ErrBadName) {
			t.Errorf("%q: got %v", name, err)
		}
	}
	_, err := c.Publish(t.Context(), Publication{Name: "zoo", Committed: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)})
	wantError(t, err, "the year 10000")
}
