package opensearch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/retrieve"
)

// Joined searches a folder together with a cluster. The folder's files take the
// place of their published copies, and answer alone while the cluster is down.
type Joined struct {
	Local  retrieve.Source
	Remote *Source
	// Name is that of the folder's repository, if it is in one, and Folder its
	// path there: empty, or with a slash at the end.
	Name, Folder string
	// HasFiles reports whether Local has anything to answer from.
	HasFiles func(context.Context) bool

	mu      sync.Mutex
	retryAt time.Time // zero unless the cluster was down when last asked
}

// Here stands for the folder among a request's Repos.
const Here = "."

// downFor is how long a cluster that was down is left alone, so that not every search waits for it.
const downFor = 30 * time.Second

// Use implements [retrieve.Source]. It gives one notice for each time that the cluster goes down.
func (j *Joined) Use(ctx context.Context, use func(context.Context, retrieve.View) error) error {
	var down error
	var answered bool
	err := j.Local.Use(ctx, func(ctx context.Context, local retrieve.View) error {
		v := &joinedView{Joined: j, local: local}
		err := restartIfMoved(ctx, func() error { return use(ctx, v) })
		down, answered = nil, err == nil && v.asked
		if !errors.Is(err, errUnavailable) || !v.mayFallBack || !j.HasFiles(ctx) {
			return err
		}
		down = err
		return use(ctx, &joinedView{Joined: j, local: local, alone: true})
	})
	if down != nil && j.note(time.Now().Add(downFor)).IsZero() && j.Remote.Notify != nil {
		j.Remote.Notify("searching only this folder; " + down.Error())
	} else if answered {
		j.note(time.Time{})
	}
	return err
}

// note sets retryAt, and gives what it was.
func (j *Joined) note(retryAt time.Time) (before time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	before, j.retryAt = j.retryAt, retryAt
	return before
}

// For spares a request that is only about other repositories the folder's index.
func (j *Joined) For(req retrieve.Request) retrieve.Source {
	if local, _, patterns := (&joinedView{Joined: j}).sides(req.Repos); !local && req.Like == nil && len(patterns) == len(req.Repos) {
		return j.Remote
	}
	return j
}

// IsDown reports whether searches are leaving the cluster out.
func (j *Joined) IsDown() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return time.Now().Before(j.retryAt)
}

// Read returns a published file, unless the folder has its own.
func (j *Joined) Read(ctx context.Context, text string) (retrieve.FileRef, string, error) {
	if path, ok := j.own(text); ok {
		return retrieve.FileRef{}, "", fmt.Errorf("%s is this project, whose own files count: the path is %s", j.Name, path)
	}
	return j.Remote.Cluster.Read(ctx, text)
}

// own gives the path in the folder of a place that lies in it.
func (j *Joined) own(text string) (string, bool) {
	if p, ok := parsePlace(text); ok && keyOf(p.repo) == keyOf(j.Name) {
		return strings.CutPrefix(p.path, j.Folder)
	}
	return "", false
}

type joinedView struct {
	*Joined
	local       retrieve.View
	remote      *view
	alone       bool
	mayFallBack bool
	asked       bool // the cluster
}

func (v *joinedView) ChunkAt(ctx context.Context, at retrieve.Location) (retrieve.Result, error) {
	if path, ok := v.own(at.Path); ok {
		at.Path = path
	}
	r, err := v.local.ChunkAt(ctx, at)
	if errors.Is(err, retrieve.ErrBadRequest) && IsPlace(at.Path) {
		return (&view{Source: v.Remote}).ChunkAt(ctx, at)
	}
	r.Repo = v.Name
	return r, err
}

// sides says which take part in a search of some repositories, and takes Here out of their patterns.
func (v *joinedView) sides(repos []string) (local, remote bool, patterns []string) {
	patterns = slices.DeleteFunc(slices.Clone(repos), func(p string) bool { return p == Here || p == "!"+Here })
	others := slices.ContainsFunc(patterns, func(p string) bool { return !strings.HasPrefix(p, "!") })
	here, request := slices.Contains(repos, Here), retrieve.Request{Repos: patterns}
	local = here || !slices.Contains(repos, "!"+Here) && (v.Name == "" && !others || v.Name != "" && request.AdmitsRepo(v.Name))
	return local, (others || !here) && !v.alone && (!local || !v.IsDown()), patterns
}

func (v *joinedView) Rank(ctx context.Context, q *retrieve.Query) (arms []retrieve.Arm, err error) {
	local, remote, patterns := v.sides(q.Repos)
	v.mayFallBack, v.asked, v.remote = local, remote, &view{Source: v.Remote, mayBeEmpty: local}
	if v.Name != "" && v.Folder == "" {
		v.remote.hidden = []object{term("repo", keyOf(v.Name))}
	} else if v.Name != "" {
		v.remote.hidden = []object{allOf(term("repo", keyOf(v.Name)), object{"prefix": object{"path": v.Folder}})}
	}
	theirs := *q
	theirs.Terms, theirs.Repos = slices.Clone(q.Terms), patterns
	var asking parallel.Group
	var published []retrieve.Arm
	var remoteErr error
	if remote {
		asking.Go(func() { published, remoteErr = v.remote.Rank(ctx, &theirs) })
	}
	if local {
		arms, err = v.local.Rank(ctx, q)
	}
	asking.Wait()
	if err != nil || remoteErr != nil {
		return nil, errors.Join(err, remoteErr)
	}
	for _, arm := range arms {
		for i := range arm.Files {
			arm.Files[i].Repo = v.Name
		}
	}
	pool(q, &theirs)
	// The two sides' scores do not compare, but their ranks do, and the reranker goes by pooled statistics.
	return append(arms, published...), nil
}

// pool gives q the statistics of its corpus and the other's together.
func pool(q, other *retrieve.Query) {
	a, b := q.Corpus, other.Corpus
	if q.Similarity == nil {
		q.Similarity = other.Similarity
	}
	if b.Files == 0 {
		return
	}
	mean := func(x, y float64, m, n int) float64 { return (x*float64(m) + y*float64(n)) / float64(max(m+n, 1)) }
	idf := func(x, y float64, m, n int) float64 { return retrieve.IDF(holding(x, m)+holding(y, n), m+n) }
	q.Corpus = retrieve.Corpus{
		Files: a.Files + b.Files, Chunks: a.Chunks + b.Chunks, ChunkBody: max(mean(a.ChunkBody, b.ChunkBody, a.Chunks, b.Chunks), 1),
		Body: mean(a.Body, b.Body, a.Files, b.Files), Names: mean(a.Names, b.Names, a.Files, b.Files), Path: mean(a.Path, b.Path, a.Files, b.Files),
	}
	for i, u := range other.Terms {
		t := &q.Terms[i]
		t.ChunkIDF, t.FileIDF = idf(t.ChunkIDF, u.ChunkIDF, a.Chunks, b.Chunks), idf(t.FileIDF, u.FileIDF, a.Files, b.Files)
		t.NameIDF, t.PathIDF = idf(t.NameIDF, u.NameIDF, a.Files, b.Files), idf(t.PathIDF, u.PathIDF, a.Files, b.Files)
	}
}

// holding gives the number of documents that have a term, from its [retrieve.IDF].
func holding(idf float64, all int) int {
	return min(max(int(math.Round(float64(all+1)/math.Exp(idf)-0.5)), 0), all)
}

func (v *joinedView) Describe(ctx context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	var local, published []*retrieve.Candidate
	for _, c := range candidates {
		if c.Commit == "" {
			local = append(local, c)
		} else {
			published = append(published, c)
		}
	}
	return errors.Join(v.local.Describe(ctx, q, local), v.remote.Describe(ctx, q, published))
}
