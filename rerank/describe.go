package rerank

import (
	"cmp"
	"strings"
	"sync"

	"github.com/lode/lode/retrieve"
)

// Describe says in a few words what a feature measures. name is that of a
// [retrieve.Share], and comes back as it is if there is no such feature.
func Describe(name string) string { return cmp.Or(described()[name].label, name) }

// giveReasons sets the Reason of every share.
func giveReasons(candidates []*retrieve.Candidate) {
	give := func(shares []retrieve.Share) {
		for i, s := range shares {
			shares[i].Reason = described()[s.Name].reason
		}
	}
	for _, c := range candidates {
		give(c.Shares)
		for _, p := range c.Pieces {
			give(p.Shares)
		}
	}
}

type description struct{ reason, label string }

var described = sync.OnceValue(func() map[string]description {
	byFeature, reason := map[string]description{}, ""
	for line := range strings.SplitSeq(descriptions, "\n") {
		if row, indented := strings.CutPrefix(line, "\t"); indented {
			feature, label, _ := strings.Cut(row, " ")
			byFeature[feature] = description{reason, strings.TrimSpace(label)}
		} else {
			reason = line
		}
	}
	return byFeature
})

// descriptions has each reason, worded to follow "for", and under it the features that make it up, with their labels.
const descriptions = `
` + retrieve.ReasonWords + `
	file.body_title       Has the query's words
	file.rare_words       Has its rare words
	piece.body            Has the query's words
	piece.body_title      Has the title's words
	piece.rare_in_file    Has words rare in this file
	piece.covered         Covers much of the query
the query's identifiers
	file.body_code        Has the query's identifiers
	piece.body_code       Has the query's identifiers
a good match as a whole
	file.fused_rank       Rank across the arms
matches in many places
	file.many_pieces      Matches in many places
	file.spread           Words recur through the file
a matching description
	file.summary          Its description matches
one line that matches well
	file.best_line        One line matches well
	piece.best_line       One line matches well
one part that matches well
	file.best_piece       Score of its best lines
the exact phrase
	file.verbatim         Has the exact phrase
	piece.verbatim        Has the exact phrase
the exact name
	file.has_name         Has the very name
	piece.has_name        Has the very name
text that the query quotes
	file.message          Has a message that is quoted
	piece.quoted          The query quotes it
` + retrieve.ReasonMeaning + `
	file.similarity       A part is close in meaning
	file.mean_similarity  Close in meaning overall
	piece.similarity      Close in meaning
` + retrieve.ReasonNames + `
	file.names            Defines matching names
	file.name_spelled     The query spells a name
	file.name_says_all    A name says it all
	piece.name            Its name matches
	piece.name_spelled    The query spells its name
	piece.name_says_all   Its name says it all
	piece.parent_named    The query names its type
defining what the query names
	file.defines_code     Defines a named identifier
	file.defines_type     Defines a named type
	file.defines_query    Defines the very name
	piece.defines_exactly The query names it as code
	piece.defines_query   Defines the very name
being used elsewhere
	file.used             What it defines is used
	file.central          Other files refer to it
	piece.used            What it defines is used
` + retrieve.ReasonPath + `
	file.path             Path matches
	file.folder           Folder matches
a matching file name
	file.stem_whole       File name is in the query
	file.stem_idf         File name has its rare words
	file.stem_resembled   File name resembles a word
	file.stem_position    File name's place in query
	file.stem_similarity  File name means the same
being named in the query
	file.mentioned        The query names the file
	piece.line_named      Near a line that is named
terms that the query describes
	file.related          A part has related terms
	file.related_spread   Related terms recur
	file.related_names    Defines related names
	file.related_path     Path has a related term
	file.related_in_all   Has what the query describes
	piece.related         Has related terms
	piece.related_name    Its name is a related term
a matching test
	file.test_echo        Its test matches
matching code nearby
	file.folder_mates     Files beside it match
	piece.neighbours      Code around it matches
long functions
	file.logic            Has long functions
a long file name
	file.stem_length      Length of the file name
a deep path
	file.depth            Depth of the path
being a test
	file.is_test          Is a test
	piece.is_test         Is a test
being an example
	file.is_example       Is an example
being documentation
	file.is_doc           Is documentation
being configuration or data
	file.is_config        Is configuration or data
being vendored
	file.is_vendored      Is vendored
being generated
	file.is_generated     Is generated
being legacy code
	file.is_legacy        Is legacy code
being the kind of file asked for
	file.asked_for        Is the kind asked for
the reranking model's opinion
	file.model            The model's opinion
a large share of comments
	piece.comments        Share of comments
being a function
	piece.is_function     Is a function
	piece.is_later_part   Continues a function
being a type
	piece.is_type         Is a type
being the file's preamble
	piece.is_preamble     Is the file's preamble
being longer
	piece.size            Size
`
