package opensearch

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

func join(t *testing.T, c *Cluster, name, folder string, files tree) *Joined {
	dir := t.TempDir()
	testenv.Write(t, dir, files)
	return &Joined{
		Local: &retrieve.Local{Index: must(index.Open(dir, index.Options{Dir: t.TempDir()}))}, Remote: &Source{Cluster: c},
		Name: name, Folder: folder, HasFiles: func(context.Context) bool { return len(files) > 0 },
	}
}

func (j *Joined) find(t *testing.T, req retrieve.Request) (string, error) {
	req.Query = "walrus"
	results, err := (&retrieve.Searcher{Source: j.For(req), Reranker: rerank.Features{}}).Search(t.Context(), req)
	return strings.Join(places(results), " "), err
}

func TestJoined(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	commits := history(t, nil, tree{"sub/a.txt": "walrus published", "subway.txt": "walrus outside"}, tree{"b.txt": "walrus aboard"})
	publish(t, s.Cluster, commits[0].as("zoo"))
	publish(t, s.Cluster, commits[1].as("ark"))
	mine := tree{"a.txt": "walrus edited"}
	whole, part, unnamed := join(t, s.Cluster, "Zoo", "", mine), join(t, s.Cluster, "zoo", "sub/", mine), join(t, s.Cluster, "", "", mine)

	for _, test := range []struct {
		*Joined
		repos, like, want string
	}{
		{whole, "", "", "a.txt ark:b.txt"},
		{whole, ".", "", "a.txt"},
		{whole, "zoo", "", "a.txt"},
		{whole, "!.", "", "ark:b.txt"},
		{whole, "!zoo", "", "ark:b.txt"},
		{whole, "!ark", "", "a.txt"},
		{whole, "ark", "", "ark:b.txt"},
		{whole, ". ark", "", "a.txt ark:b.txt"},
		{part, "", "", "a.txt ark:b.txt zoo:subway.txt"},
		{part, ".", "", "a.txt"},
		{part, "zoo", "", "a.txt zoo:subway.txt"},
		{part, "!.", "", "ark:b.txt zoo:subway.txt"},
		{unnamed, "", "", "a.txt ark:b.txt zoo:sub/a.txt zoo:subway.txt"},
		{unnamed, "!zoo", "", "a.txt ark:b.txt"},
		{unnamed, "ark", "", "ark:b.txt"},
		{whole, "", "a.txt", "ark:b.txt"},
		{whole, "ark", "a.txt", "ark:b.txt"},
		{whole, "", "ark:b.txt", "a.txt"},
		{part, "", "zoo:sub/a.txt", "ark:b.txt zoo:subway.txt"},
		{part, "", "zoo:subway.txt", "a.txt ark:b.txt"},
	} {
		req := retrieve.Request{Repos: strings.Fields(test.repos)}
		if test.like != "" {
			req.Like = &retrieve.Location{Path: test.like, Line: 1}
		}
		if got, err := test.find(t, req); err != nil || got != test.want {
			t.Errorf("in %s:%s, repos %q like %q found %q, %v; want %q", test.Name, test.Folder, test.repos, test.like, got, err, test.want)
		}
	}

	if _, err := whole.find(t, retrieve.Request{Repos: []string{"typo"}}); !errors.Is(err, ErrBadName) {
		t.Errorf("an unknown repository gave %v", err)
	}
	_, _, err := part.Read(t.Context(), "zoo:sub/a.txt")
	wantError(t, err, "the path is a.txt")
	if _, text, err := part.Read(t.Context(), "zoo:subway.txt"); err != nil || text != "walrus outside" {
		t.Errorf("read %q, %v", text, err)
	}
}

func TestJoinedWhileTheClusterIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	publish(t, s.Cluster, history(t, nil, tree{"b.txt": "walrus aboard"})[0].as("ark"))
	var failing atomic.Value // a part of the URLs that fail
	var requests atomic.Int32
	c := s.through(t, func(x *exchange) {
		if requests.Add(1); x.is(failing.Load().(string)) {
			x.hangUp()
		}
		x.pass()
	})
	j, notices := join(t, c, "zoo", "", tree{"a.txt": "walrus"}), 0
	j.Remote.Notify = func(notice string) {
		if notices++; !strings.HasPrefix(notice, "searching only this folder; "+c.address+" is unavailable") {
			t.Errorf("the notice is %q", notice)
		}
	}
	want := func(found string, told int) {
		t.Helper()
		if got, err := j.find(t, retrieve.Request{}); err != nil || got != found || notices != told {
			t.Errorf("found %q, %v after %d notices; want %q after %d", got, err, notices, found, told)
		}
	}
	wait := func() { j.note(time.Now().Add(-time.Second)) }

	failing.Store("/")
	want("a.txt", 1)
	before := requests.Load()
	if want("a.txt", 1); requests.Load() != before || !j.IsDown() {
		t.Error("the cluster was not left alone")
	}
	wait()
	want("a.txt", 1)

	for _, req := range []retrieve.Request{{Repos: []string{"ark"}}, {Repos: []string{"!."}}, {Like: &retrieve.Location{Path: "ark:b.txt", Line: 1}}} {
		if got, err := j.find(t, req); !errors.Is(err, errUnavailable) {
			t.Errorf("%+v, which needs the cluster, found %q, %v", req, got, err)
		}
	}
	if got, err := join(t, c, "zoo", "", nil).find(t, retrieve.Request{}); !errors.Is(err, errUnavailable) {
		t.Errorf("an empty folder found %q, %v", got, err)
	}

	failing.Store("nothing")
	wait()
	want("a.txt ark:b.txt", 1)
	failing.Store("-files/_mget") // a search's last step
	want("a.txt", 2)
}
