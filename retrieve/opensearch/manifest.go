package opensearch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Repository is a published commit.
type Repository struct {
	Name      string    `json:"name"`
	Commit    string    `json:"commit,omitempty"`
	Committed time.Time `json:"committed"`
	Published time.Time `json:"published"`
	Files     int       `json:"files"`
	Chunks    int       `json:"chunks"`
}

// manifest says which of a repository's documents count. Replacing it is the
// only step that a search can notice.
//
// A publisher first claims a number, which all its documents bear. They count
// once Generation reaches that number, unless it is Abandoned: publishing gives
// up every other open claim, whether its owner is dead or merely slower. As no
// number is used twice, what has stopped counting never counts again, and anyone
// may delete it at any time. The manifest lists only exceptions, so it stays small
// however large the repository, and a search can afford one for each hit. It grows
// by a number for each publication that is given up, until the repository is removed.
//
// A retired file leaves the list once its documents are deleted. They stay so, as
// the cluster turns away a late copy of the request that sent them; see [firstVersion].
type manifest struct {
	Repository // without a Commit until it is published, and once it is removed
	stamp
	Key           string   `json:"repo"`
	Claimed       int64    `json:"claimed"`
	Generation    int64    `json:"generation"`
	AbandonedUpTo int64    `json:"floor"` // every number up to this is abandoned
	Abandoned     []int64  `json:"abandoned"`
	Retired       []fileID `json:"retired"`           // in order; replaced, and perhaps not yet deleted
	Earlier       []string `json:"earlier,omitempty"` // see [MaxEarlier]
}

// keyOf gives the form of a repository's name that documents bear.
func keyOf(name string) string { return strings.ToLower(name) }

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:12])
}

// fileID is a digest of repository, path and content, a dot, and the claim that it was sent under.
type fileID string

func newFileID(digest string, born int64) fileID { return fileID(fmt.Sprintf("%s.%d", digest, born)) }

func (id fileID) split() (digest string, born int64) {
	digest, number, _ := strings.Cut(string(id), ".")
	born, _ = strconv.ParseInt(number, 10, 64)
	return digest, born
}

func (m *manifest) counts(id fileID) bool {
	_, born := id.split()
	_, retired := slices.BinarySearch(m.Retired, id)
	return m.isCommitted(born) && !retired
}

// isCommitted reports whether a claim's publication was completed, and not removed since.
func (m *manifest) isCommitted(claim int64) bool {
	return claim > m.AbandonedUpTo && claim <= m.Generation && !slices.Contains(m.Abandoned, claim)
}

// advance makes the claim count, and abandons the others.
func (m *manifest) advance(claim int64, retired []fileID) {
	for other := m.Generation + 1; other <= m.Claimed; other++ {
		if other != claim {
			m.Abandoned = append(m.Abandoned, other)
		}
	}
	m.Generation, m.Retired = m.Claimed, slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Retired, retired))))
}

// dead matches the documents of abandoned claims and of retired files.
func (m *manifest) dead(others ...object) object {
	return allOf(term("repo", m.Key), anyOf(append(others,
		object{"range": object{"born": object{"lte": m.AbandonedUpTo}}}, terms("born", m.Abandoned), terms("file", m.Retired))...))
}

// hidden matches the documents that do not count: the dead and those of open claims.
func (m *manifest) hidden() object {
	return m.dead(object{"range": object{"born": object{"gt": m.Generation}}})
}

// stored is a manifest as the catalog returns it.
type stored struct {
	sorted
	Found    bool     `json:"found"`
	Error    *failure `json:"error"`
	Sequence int64    `json:"_seq_no"`
	Term     int64    `json:"_primary_term"`
	Manifest manifest `json:"_source"`
}

// manifests reads those of some repositories. One that has none gets an empty one.
func (c *Cluster) manifests(ctx context.Context, keys ...string) (map[string]*stored, error) {
	var ids []string
	for _, key := range keys {
		ids = append(ids, digest(key))
	}
	docs, err := get[stored](ctx, c, "/"+c.catalog()+"/_mget", ids)
	if err != nil {
		return nil, err
	}
	byKey := map[string]*stored{}
	for i, key := range keys {
		docs[i].Manifest.Key, byKey[key] = key, &docs[i]
	}
	return byKey, nil
}

func (s stored) failed() *failure { return s.Error }

// amend changes a manifest in one step, starting again if another writer came
// between, which may be this one if a reply was lost. An error from change leaves
// it alone; either way it is returned as last seen.
func (c *Cluster) amend(ctx context.Context, key string, change func(*manifest) error) (*manifest, error) {
	for attempt := 0; ; attempt++ {
		var all map[string]*stored
		if err := retryWhileBusy(ctx, func() (err error) {
			all, err = c.manifests(ctx, key)
			return err
		}); err != nil {
			return nil, err
		}
		s, condition := all[key], "op_type=create"
		if s.Found {
			if err := c.checkFormat(s.Manifest.stamp); err != nil {
				return nil, err
			}
			condition = fmt.Sprintf("if_seq_no=%d&if_primary_term=%d", s.Sequence, s.Term)
		}
		if err := change(&s.Manifest); err != nil {
			return &s.Manifest, err
		}
		err := c.doWithRetries(ctx, http.MethodPut, fmt.Sprintf("/%s/_doc/%s?refresh=true&%s", c.catalog(), digest(key), condition), s.Manifest, nil)
		if !hasStatus(err, http.StatusConflict) || attempt == 10*retries {
			return &s.Manifest, err
		}
		if err := backOff(ctx, rand.IntN(2)); err != nil {
			return nil, err
		}
	}
}
