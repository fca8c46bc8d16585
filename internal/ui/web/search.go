package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/lode/lode/agent/attach"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

const (
	glimpseLines = 3 // of a result, in a list of results
	maxWatched   = 4 // projects
)

type searchView struct {
	Results []resultView `json:"results"`
	Notice  *string      `json:"notice,omitempty"` // why the globs found nothing, or a caveat on what was found
}

type resultView struct {
	retrieve.Result
	Line     int            `json:"line"`    // to open the file at
	Glimpse  []int          `json:"glimpse"` // the lines that match best
	Mention  string         `json:"mention"`
	HTML     string         `json:"html"`
	Reasons  []string       `json:"reasons"`
	Arms     map[string]int `json:"arms"`
	Features []shareView    `json:"features"` // the weightiest first
}

type shareView struct {
	retrieve.Share
	Label string `json:"label"`
}

type searchBody struct {
	Query      string        `json:"query"`
	Limit      int           `json:"limit"`
	Mode       retrieve.Mode `json:"mode"`
	Globs      []string      `json:"globs"`
	Langs      []string      `json:"langs"`
	OnePerFile bool          `json:"one_per_file"`
}

type modesView struct {
	Modes []retrieve.Mode `json:"modes"`
}

// searchModes lists the modes that can do what their names say.
func (p panels) searchModes(r request) (any, error) {
	project, err := p.projects.of(r.chat)
	if err != nil {
		return nil, err
	}
	if _, err := project.Index.Embedder(r.Context()); err != nil {
		return modesView{[]retrieve.Mode{retrieve.BM25}}, nil //nolint:nilerr // a search by meaning gives the reason
	}
	return modesView{[]retrieve.Mode{retrieve.Hybrid, retrieve.BM25, retrieve.Dense}}, nil
}

// search ends when its request does, so a page cancels a stale one by dropping it.
func (p panels) search(r request, body searchBody) (any, error) {
	project, err := p.projects.of(r.chat)
	if err != nil {
		return nil, err
	}
	find, exactly := project.Search, body.Mode == "regex" || body.Mode == "literal"
	if exactly {
		find, body.Limit = project.MatchingLines, min(cmp.Or(body.Limit, 10), retrieve.MaxLimit)
	}
	results, err := find(r.Context(), retrieve.Request{
		Query: body.Query, Limit: body.Limit, Mode: body.Mode, Globs: body.Globs, Langs: body.Langs, OnePerFile: body.OnePerFile, Explain: true,
	})
	if err != nil {
		return nil, err
	}
	views, matcher := []resultView{}, retrieve.NewMatcher(body.Query, results)
	for _, result := range results {
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		result.Text = p.mask.hide(result.Text)
		views = append(views, viewResult(result, matcher))
	}
	answer := searchView{Results: views}
	if len(views) == 0 && len(body.Globs) > 0 {
		answer.Notice = new(project.Unmatched(r.Context(), body.Globs))
	} else if len(views) == 0 && !exactly && retrieve.IsPunctuation(body.Query) {
		answer.Notice = new("Nothing found: " + retrieve.PunctuationAdvice + ".")
	} else if caveat := retrieve.Caveat(results); caveat != "" {
		answer.Notice = &caveat
	}
	return answer, nil
}

func viewResult(result retrieve.Result, matcher *retrieve.Matcher) resultView {
	glimpse, main := matcher.Preview(result, glimpseLines)
	explanation := cmp.Or(result.Explanation, &retrieve.Explanation{Arms: map[string]int{}}) // exact matches have none
	view := resultView{
		Result: result, Line: result.StartLine + main, Glimpse: []int{},
		Reasons: nonNil(explanation.Reasons), Arms: explanation.Arms, Features: []shareView{},
		Mention: attach.Mention(fmt.Sprintf("%s:%d-%d", result.Path, result.StartLine, result.EndLine), ""),
		HTML:    markup.Excerpt{Text: result.Text, Language: cmp.Or(result.Language, result.Path), First: result.StartLine, Mark: matcher.Spans}.HTML(),
	}
	for _, offset := range glimpse {
		view.Glimpse = append(view.Glimpse, result.StartLine+offset)
	}
	for _, share := range explanation.Features {
		view.Features = append(view.Features, shareView{share, rerank.Describe(share.Name)})
	}
	slices.SortStableFunc(view.Features, func(a, b shareView) int { return cmp.Compare(math.Abs(b.Share.Share), math.Abs(a.Share.Share)) })
	view.Explanation = nil
	return view
}

// projects keeps those that were last searched without a model open, so that their indexes stay fresh.
type projects struct {
	launcher app.Launcher

	mu   sync.Mutex
	open []watched // the latest last
}

type watched struct {
	*project.Project
	dir  string
	stop func()
}

// of gives the chat's own project if it has one, as the chat's state then tells how the indexing goes.
func (p *projects) of(c *liveChat) (*project.Project, error) {
	if own := c.Project(); own != nil {
		return own, nil
	}
	dir := c.State().Dir
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.IndexFunc(p.open, func(w watched) bool { return w.dir == dir }); at >= 0 {
		found := p.open[at]
		p.open = append(slices.Delete(p.open, at, at+1), found)
		return found.Project, nil
	}
	opened, err := p.launcher.Project(app.Launch{Dir: dir})
	if err != nil {
		return nil, err
	}
	p.open = append(p.open, watched{opened, dir, opened.Watch()})
	if len(p.open) > maxWatched {
		p.open[0].stop()
		p.open = slices.Delete(p.open, 0, 1)
	}
	return opened, nil
}

func (p *projects) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.open {
		w.stop()
	}
	p.open = nil
}
