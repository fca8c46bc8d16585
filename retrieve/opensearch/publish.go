package opensearch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/retrieve"
)

// Publication is a commit to publish.
type Publication struct {
	Name, Commit string
	Committed    time.Time
	Snapshot     *index.Snapshot
	// History, if set, keeps the commit from replacing a later one, unless that is forced.
	History *History
	Force   bool
	// Withhold, if set, leaves out files of the snapshot.
	Withhold func(path string) bool
	// Hide, if set, overwrites the secrets in a file's text, and keeps its length.
	Hide func(text string) string
	// Embedder is nil for BM25 alone. It is asked only about the files that are sent.
	Embedder embed.Embedder
	Progress func(what string, done, total int64)
	Notify   func(string)
}

// Receipt says what publishing did.
type Receipt struct {
	Repository     // as the cluster now has it
	Sent       int `json:"sent_files"`
	Removed    int `json:"removed_files"`
	// Superseded means that a later commit was published meanwhile, and stays.
	Superseded bool `json:"superseded"`
}

// ErrBadName is wrapped by the error for a name that a repository cannot have, or that none has.
var ErrBadName = errors.New("bad repository name")

func checkName(name string) error {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.~+"
	for part := range strings.SplitSeq(name, "/") {
		if len(name) > 200 || strings.Trim(part, ".") == "" || strings.Trim(part, allowed) != "" {
			return fmt.Errorf("%w %.210q: use up to 200 ASCII letters, digits and -_.~+ with slashes between, as in team/service; --repo-name gives one", ErrBadName, name)
		}
	}
	return nil
}

var (
	errOvertaken  = errors.New("other publishers of the repository keep finishing first")
	errSuperseded = errors.New("a later commit was published meanwhile")
	errDone       = errors.New("the manifest has this change already")
)

// Publish sends the files that the cluster lacks, and then makes the commit the
// one that searches see. Stopped anywhere, it leaves the old commit or the new.
// Of publications that overlap, that of the latest commit stays. One that starts
// after another has ended replaces it, as after a forced push, unless its History shows it to be earlier.
func (c *Cluster) Publish(ctx context.Context, p Publication) (Receipt, error) {
	if err := checkName(p.Name); err != nil {
		return Receipt{}, err
	} else if _, err := p.Committed.UTC().MarshalJSON(); err != nil {
		return Receipt{}, fmt.Errorf("commit %.7s is dated in the year %d, which cannot be stored", p.Commit, p.Committed.UTC().Year())
	}
	if p.Notify == nil {
		p.Notify = func(string) {}
	}
	if err := c.prepare(ctx, p.Embedder); err != nil {
		return Receipt{}, err
	}
	var first *manifest
	for range retries {
		base, err := c.amend(ctx, keyOf(p.Name), func(m *manifest) error {
			if first == nil {
				first = new(*m)
			}
			rollback := p.checkOrder(m)
			if m.Generation != first.Generation && (rollback != nil || m.Committed.After(p.Committed)) {
				return errSuperseded
			} else if rollback != nil {
				return rollback
			}
			m.Claimed, m.stamp = m.Claimed+1, stampOf(p.Embedder)
			return nil
		})
		if errors.Is(err, errSuperseded) {
			return Receipt{Repository: base.Repository, Superseded: true}, nil
		} else if err != nil {
			return Receipt{}, err
		}
		m, receipt, err := c.attempt(ctx, &p, base)
		if err != nil && !errors.Is(err, errOvertaken) {
			return Receipt{}, err
		}
		if err := c.collectGarbage(ctx, m); err != nil {
			p.Notify("files that no search sees were left for the next publication to delete: " + err.Error())
		}
		if err == nil {
			if base.Committed.After(p.Committed) {
				p.Notify(fmt.Sprintf("commit %.7s takes the place of %.7s, which is later", p.Commit, base.Commit))
			}
			return receipt, nil
		}
	}
	return Receipt{}, errOvertaken
}

// attempt publishes under base's last claim. It returns the latest manifest, also with errOvertaken.
func (c *Cluster) attempt(ctx context.Context, p *Publication, base *manifest) (*manifest, Receipt, error) {
	held, err := c.held(ctx, base)
	if err != nil {
		return nil, Receipt{}, err
	}
	receipt, missing, retired := p.compare(held)
	if err := c.send(ctx, p, missing, base.Claimed); err != nil {
		return nil, Receipt{}, err
	}
	if err := c.refresh(ctx); err != nil {
		return nil, Receipt{}, err
	}
	receipt.Published = time.Now().UTC().Truncate(time.Second)
	m, err := c.amend(ctx, base.Key, func(m *manifest) error {
		if m.isCommitted(base.Claimed) {
			return errDone
		} else if m.Generation != base.Generation {
			return errOvertaken
		}
		m.Earlier = p.earlierThan(m)
		m.Repository = receipt.Repository
		m.advance(base.Claimed, retired)
		return nil
	})
	if errors.Is(err, errDone) {
		err = nil
	}
	return m, receipt, err
}

// held lists the files that count, by digest.
func (c *Cluster) held(ctx context.Context, m *manifest) (map[string]ref, error) {
	hits, err := scan[hit](ctx, c, c.files(), "file", refsOnly(object{"query": term("repo", m.Key)}))
	held := map[string]ref{}
	for _, h := range hits {
		if r := h.ref(); m.counts(r.id) {
			digest, _ := r.id.split()
			held[digest] = r
		}
	}
	return held, err
}

// hidingRules goes up when more is hidden, so that the files which were sent before are replaced.
const hidingRules = 1

func (p *Publication) digest(f *index.File) string {
	return digest(keyOf(p.Name), f.Path, f.Hash(), hidingRules)
}

// compare takes out of held what stays.
func (p *Publication) compare(held map[string]ref) (r Receipt, missing []*index.File, retired []fileID) {
	r.Repository = Repository{Name: p.Name, Commit: p.Commit, Committed: p.Committed.UTC()}
	replaced := map[string]bool{}
	for i := range p.Snapshot.Files {
		f := &p.Snapshot.Files[i]
		if p.Withhold != nil && p.Withhold(f.Path) {
			continue
		}
		r.Files, r.Chunks = r.Files+1, r.Chunks+f.Chunks
		if _, ok := held[p.digest(f)]; !ok {
			missing, replaced[f.Path] = append(missing, f), true
		}
		delete(held, p.digest(f))
	}
	for old := range maps.Values(held) {
		retired = append(retired, old.id)
		if !replaced[old.path] {
			r.Removed++
		}
	}
	r.Sent = len(missing)
	return r, missing, retired
}

// maxSenders bounds the requests in flight.
const maxSenders = 4

func (c *Cluster) send(ctx context.Context, p *Publication, files []*index.File, claim int64) error {
	var next, done atomic.Int64
	var total int64
	for _, f := range files {
		total += int64(f.Size)
	}
	senders := min(parallel.Workers(), maxSenders)
	return parallel.Limited(ctx, senders, senders, func(ctx context.Context, _ int) error {
		s := sender{bulk: bulk{cluster: c}, Publication: p}
		for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
			if err := s.addFile(ctx, files[i], claim); err != nil {
				return err
			}
			if sent := done.Add(int64(files[i].Size)); p.Progress != nil {
				p.Progress("publishing", sent, total)
			}
		}
		return s.flush(ctx)
	})
}

type sender struct {
	bulk
	*Publication
	counter counter
}

func (s *sender) addFile(ctx context.Context, f *index.File, claim int64) error {
	c, err := s.contentOf(ctx, f)
	if err != nil {
		return err
	}
	r := ref{newFileID(s.digest(f), claim), keyOf(s.Name), f.Language, f.Path}
	file, chunks, err := documentsOf(&s.counter, r, c)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	for i, chunk := range chunks {
		if err := s.add(ctx, s.cluster.chunks(), fmt.Sprintf("%s.%d", r.id, i), chunk); err != nil {
			return err
		}
	}
	return s.add(ctx, s.cluster.files(), string(r.id), file)
}

func (s *sender) contentOf(ctx context.Context, f *index.File) (*content, error) {
	text, err := s.Snapshot.Text(f)
	if err != nil {
		return nil, err
	}
	if s.Hide != nil {
		text = s.Hide(text)
	}
	c := &content{Text: text, Outline: s.Snapshot.Outline(f), Generated: f.Generated, NamedBy: retrieve.NamedBy(s.Snapshot, f.Path)}
	if s.Embedder == nil {
		return c, nil
	}
	for docs := range slices.Chunk(index.Documents(f.Path, text, c.Outline), 32) {
		vectors, err := s.Embedder.Documents(ctx, docs)
		if err != nil {
			return nil, fmt.Errorf("embedding %s: %w", f.Path, err)
		}
		for _, vector := range vectors {
			c.addVector(vector)
		}
	}
	return c, nil
}

// refresh makes all that was sent searchable on every copy.
func (c *Cluster) refresh(ctx context.Context) error {
	_, err := searchAllShards[struct{}](ctx, c, "/"+c.files()+","+c.chunks()+"/_refresh", nil)
	return err
}

// Limits on one bulk request. A single file may be larger, and then goes alone.
const (
	maxBulkBytes = 4 << 20
	maxBulkItems = 2000
)

// firstVersion is that of every document. Deleting one raises it, which the cluster
// remembers for as long as a request may take, so a request that was held up on
// its way, and sent again meanwhile, cannot bring a deleted document back.
const firstVersion = 1

// bulk gathers documents into requests. It is not safe for concurrent use.
type bulk struct {
	cluster *Cluster
	items   []lines
	bytes   int
}

func (b *bulk) add(ctx context.Context, index, id string, doc document) error {
	item := lines(nil).with(object{"index": object{"_index": index, "_id": id, "version": firstVersion, "version_type": "external_gte"}}, doc)
	if b.bytes+len(item) > maxBulkBytes || len(b.items) == maxBulkItems {
		if err := b.flush(ctx); err != nil {
			return err
		}
	}
	b.items, b.bytes = append(b.items, item), b.bytes+len(item)
	return nil
}

// flush sends what has been gathered, and again the items that were throttled.
// It gives up only after several attempts in a row have placed none.
func (b *bulk) flush(ctx context.Context) error {
	items := b.items
	b.items, b.bytes = nil, 0
	for attempt := 0; len(items) > 0; attempt++ {
		throttled, why, err := b.send(ctx, items)
		if len(throttled) < len(items) {
			attempt = 0
		}
		items = throttled
		if err != nil || len(items) == 0 {
			return err
		}
		if attempt == retries-1 {
			return why
		}
		if err := backOff(ctx, attempt); err != nil {
			return err
		}
	}
	return nil
}

func (b *bulk) send(ctx context.Context, items []lines) (throttled []lines, why, err error) {
	var reply struct {
		Items []struct {
			Index struct {
				Status int      `json:"status"`
				Error  *failure `json:"error"`
			} `json:"index"`
		} `json:"items"`
	}
	if err := b.cluster.doWithRetries(ctx, http.MethodPost, "/_bulk?filter_path=items.*.status,items.*.error", slices.Concat(items...), &reply); err != nil {
		return nil, nil, err
	} else if len(reply.Items) != len(items) {
		return nil, nil, fmt.Errorf("%s answered for %d of %d documents", b.cluster.address, len(reply.Items), len(items))
	}
	for i, item := range reply.Items {
		// A conflict means that the claim was abandoned and the document deleted, as the manifest will tell.
		if f := item.Index.Error; f != nil && item.Index.Status != http.StatusConflict {
			why = b.cluster.refusal(item.Index.Status, f)
			if !f.isTransient() {
				return nil, nil, why
			}
			throttled = append(throttled, items[i])
		}
	}
	return throttled, why, nil
}
