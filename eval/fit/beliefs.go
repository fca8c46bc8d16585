package main

import "github.com/lode/lode/rerank/features"

// belief is where a weight is drawn to, and how firmly.
type belief struct{ weight, firmness float64 }

const (
	loose = 3.0
	firm  = 1e4
	// kinship draws a feature's two weights, for short and for long queries, together.
	kinship = 5.0
)

// beliefs cover what the labelled sets hold too little of to teach: they have
// few tests, docs and bundles among their candidates, and no query that asks
// for one or quotes a message. Any other weight is drawn to zero.
var beliefs = map[string]belief{
	"file.is_test":        {-3, loose},
	"file.is_example":     {-2, loose},
	"file.is_doc":         {-3, loose},
	"file.is_config":      {-2, loose},
	"file.is_vendored":    {-4, loose},
	"file.is_generated":   {-1.5, loose},
	"file.asked_for":      {10, firm},
	"file.verbatim":       {3, firm},
	"file.defines_query":  {2, loose},
	"file.name_says_all":  {2, loose},
	"piece.name_says_all": {2, loose},
	"piece.verbatim":      {3, firm},
	"piece.defines_query": {4, loose},
	"piece.line_named":    {2, loose},
	"piece.is_preamble":   {-1, firm}, // fixes often add an import, but a reader learns nothing from the others
	"piece.is_test":       {-1, loose},
}

// prior is a quadratic penalty on each weight's distance from its mean.
type prior struct{ mean, firmness []float64 }

// priorFor draws the weights of the named features to the beliefs and, if
// other is not nil, to the weights for the other length of query. The feature
// named without is held at zero.
func priorFor(prefix string, names []string, long bool, other []float64, without string) (p prior) {
	for i, name := range names {
		b, ok := beliefs[prefix+name]
		if !ok {
			b = belief{0, loose}
		}
		if other != nil {
			b = belief{(b.weight*b.firmness + other[i]*kinship) / (b.firmness + kinship), b.firmness + kinship}
		}
		if prefix+name == without || !features.Applies(prefix+name, long) {
			b = belief{0, firm}
		}
		p.mean, p.firmness = append(p.mean, b.weight), append(p.firmness, b.firmness)
	}
	return p
}
