package opensearch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
)

var isPublished = object{"exists": object{"field": "commit"}}

// List gives the published repositories in order of name.
func (c *Cluster) List(ctx context.Context) ([]Repository, error) {
	hits, err := scan[stored](ctx, c, c.catalog(), "repo", object{"query": isPublished})
	if len(hits) == 0 {
		if err = c.diagnose(ctx, err); err != nil {
			return nil, err
		}
	}
	repositories := []Repository{}
	for _, h := range hits {
		if err := c.checkFormat(h.Manifest.stamp); err != nil {
			return nil, err
		}
		repositories = append(repositories, h.Manifest.Repository)
	}
	return repositories, nil
}

// Find returns a published repository.
func (c *Cluster) Find(ctx context.Context, name string) (Repository, error) {
	s, err := c.published(ctx, name)
	if err != nil {
		return Repository{}, err
	}
	return s.Manifest.Repository, nil
}

func (c *Cluster) published(ctx context.Context, name string) (*stored, error) {
	all, err := c.manifests(ctx, keyOf(name))
	if hasType(err, missingIndex) || err == nil && all[keyOf(name)].Manifest.Commit == "" {
		return nil, cmp.Or(c.diagnose(ctx, err), c.notPublished(name))
	} else if err != nil {
		return nil, err
	}
	return all[keyOf(name)], c.checkFormat(all[keyOf(name)].Manifest.stamp)
}

func (c *Cluster) notPublished(name string) error {
	return fmt.Errorf("%w: %s is not published at %s; `lode remote list` shows what is", ErrBadName, name, c.address)
}

// Remove takes a repository out of all searches at once, and then deletes its
// documents. It also clears up after a removal or a first publication that was stopped.
func (c *Cluster) Remove(ctx context.Context, name string) error {
	m, err := c.amend(ctx, keyOf(name), func(m *manifest) error {
		if m.Claimed == 0 {
			return c.notPublished(name)
		}
		// The numbers stay, as a publisher that is still at work must not see its own given out again.
		last := m.Claimed + 1
		*m = manifest{stamp: m.stamp, Key: m.Key, Claimed: last, Generation: last, AbandonedUpTo: last}
		return nil
	})
	if hasType(err, missingIndex) {
		return cmp.Or(c.diagnose(ctx, err), c.notPublished(name))
	} else if err != nil {
		return err
	}
	if err := c.refresh(ctx); err != nil {
		return err
	}
	return c.collectGarbage(ctx, m)
}

// collectGarbage deletes the documents that can never count again. A search that was
// about to read one starts over.
func (c *Cluster) collectGarbage(ctx context.Context, m *manifest) error {
	if err := c.delete(ctx, m); err != nil || len(m.Retired) == 0 {
		return err
	}
	_, err := c.amend(ctx, m.Key, func(now *manifest) error {
		now.Retired = slices.DeleteFunc(now.Retired, func(id fileID) bool {
			_, deleted := slices.BinarySearch(m.Retired, id)
			return deleted
		})
		return nil
	})
	return err
}

// delete makes sure that the retired files are gone, as they would count again once
// off the list. Of abandoned claims, a publisher at work may send more at any time.
func (c *Cluster) delete(ctx context.Context, m *manifest) error {
	both := "/" + c.files() + "," + c.chunks()
	for range 3 {
		var reply struct {
			TimedOut bool       `json:"timed_out"`
			Failures []struct{} `json:"failures"`
		}
		if err := c.doWithRetries(ctx, http.MethodPost, both+"/_delete_by_query?conflicts=proceed", object{"query": m.dead()}, &reply); err != nil {
			return err
		}
		// The request's own refresh would leave out an index where another publisher had been quicker.
		if err := c.refresh(ctx); err != nil {
			return err
		}
		// A shard with no copy at hand is passed over in silence. Counting again tells.
		left, err := searchAllShards[struct{}](ctx, c, both+"/_search?"+noPartialResults, object{"query": terms("file", m.Retired), "size": 1, "stored_fields": "_none_"})
		if err != nil || len(left) == 0 && !reply.TimedOut && len(reply.Failures) == 0 {
			return err
		}
	}
	return fmt.Errorf("%s did not delete every document", c.address)
}
