package retrieve

import (
	"cmp"
	"context"
)

// firstFew is how many of the likeliest files show whether a query needs better words.
const firstFew = 5

// gather finds and describes a query's candidates. If the first few show that it is mistyped, or not in the
// code's own words, it asks again in better ones, and returns that query.
func gather(ctx context.Context, view View, q *Query) (*Query, []*Candidate, error) {
	arms, err := view.Rank(ctx, q)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, nil, err
	}
	candidates := fuse(q, arms)
	if q.Long || q.Loose || q.Like != nil {
		return q, candidates, view.Describe(ctx, q, candidates)
	}
	first := candidates[:min(len(candidates), firstFew)]
	if err := view.Describe(ctx, q, first); err != nil {
		return nil, nil, err
	}
	if typos := q.typos(first); len(typos) > 0 {
		respelled, err := q.respelled(ctx, view, typos)
		if err != nil {
			return nil, nil, err
		}
		return gather(ctx, view, respelled)
	}
	if q.isLoose(first) {
		return gather(ctx, view, q.widened())
	}
	return q, candidates, view.Describe(ctx, q, candidates[len(first):])
}
