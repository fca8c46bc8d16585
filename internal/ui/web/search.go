package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/lode/lode/agent/attach"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

// glimpseLines is how many of a result's lines a list of results shows.
const glimpseLines = 3

type resultView struct {
	retrieve.Result
	Line     int            `json:"line"`    // to open the file at
	Glimpse  []int          `json:"glimpse"` // the lines that match best
	Mention  string         `json:"mention"`
	HTML     string         `json:"html"`
	Arms     map[string]int `json:"arms"`
	Features []shareView    `json:"features"` // the weightiest first
}

type shareView struct {
	retrieve.Share
	Label string `json:"label"`
}

// search ends when its request does, so a page cancels a stale one by dropping it.
func (s *Server) search(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Query      string        `json:"query"`
		Limit      int           `json:"limit"`
		Mode       retrieve.Mode `json:"mode"`
		Globs      []string      `json:"globs"`
		Langs      []string      `json:"langs"`
		OnePerFile bool          `json:"one_per_file"`
	}
	err := decode(r, &body)
	project := c.Project() // the chat watches it, and its state tells how the indexing goes
	if err == nil && project == nil {
		project, err = s.projectOf(r)
	}
	if err != nil {
		return nil, err
	}
	results, err := project.Search(r.Context(), retrieve.Request{
		Query: body.Query, Limit: body.Limit, Mode: body.Mode, Globs: body.Globs, Langs: body.Langs, OnePerFile: body.OnePerFile, Explain: true,
	})
	if err != nil {
		return nil, err
	}
	views, matcher := []resultView{}, retrieve.NewMatcher(body.Query)
	for _, result := range results {
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		result.Text = s.hideKeys(result.Text)
		views = append(views, viewResult(result, matcher))
	}
	answer := object{"results": views}
	if len(views) == 0 && len(body.Globs) > 0 {
		answer["notice"] = project.Unmatched(r.Context(), body.Globs)
	}
	return answer, nil
}

func viewResult(result retrieve.Result, matcher *retrieve.Matcher) resultView {
	glimpse, main := matcher.Preview(result, glimpseLines)
	view := resultView{
		Result: result, Line: result.StartLine + main, Glimpse: []int{}, Arms: result.Explanation.Arms, Features: []shareView{},
		Mention: attach.Mention(fmt.Sprintf("%s:%d-%d", result.Path, result.StartLine, result.EndLine), ""),
		HTML:    markup.Excerpt{Text: result.Text, Language: cmp.Or(result.Language, result.Path), First: result.StartLine, Mark: matcher.Spans}.HTML(),
	}
	for _, offset := range glimpse {
		view.Glimpse = append(view.Glimpse, result.StartLine+offset)
	}
	for _, share := range result.Explanation.Features {
		view.Features = append(view.Features, shareView{share, rerank.Describe(share.Name)})
	}
	slices.SortStableFunc(view.Features, func(a, b shareView) int { return cmp.Compare(math.Abs(b.Share.Share), math.Abs(a.Share.Share)) })
	view.Explanation = nil
	return view
}
