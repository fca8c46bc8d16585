package rerank

import "strings"

// Describe says in a few words what a feature measures. name is that of a
// [retrieve.Share], and comes back as it is if there is no such feature.
func Describe(name string) string {
	for line := range strings.Lines(descriptions) {
		if feature, words, _ := strings.Cut(line, " "); feature == name {
			return strings.TrimSpace(words)
		}
	}
	return name
}

const descriptions = `
file.fused_rank       Rank across the arms
file.body_title       Has the query's words
file.body_code        Has the query's identifiers
file.rare_words       Has its rare words
file.many_pieces      Matches in many places
file.spread           Words recur through the file
file.summary          Its description matches
file.best_line        One line matches well
file.verbatim         Has the exact phrase
file.has_name         Has the very name
file.message          Has a message that is quoted
file.similarity       A part is close in meaning
file.mean_similarity  Close in meaning overall
file.names            Defines matching names
file.name_spelled     The query spells a name
file.name_says_all    A name says it all
file.defines_code     Defines a named identifier
file.defines_type     Defines a named type
file.defines_query    Defines the very name
file.used             What it defines is used
file.path             Path matches
file.stem_whole       File name is in the query
file.stem_idf         File name has its rare words
file.stem_resembled   File name resembles a word
file.stem_position    File name's place in query
file.stem_similarity  File name means the same
file.folder           Folder matches
file.mentioned        The query names the file
file.related          A part has related terms
file.related_spread   Related terms recur
file.related_names    Defines related names
file.related_path     Path has a related term
file.related_in_all   Has what the query describes
file.test_echo        Its test matches
file.folder_mates     Files beside it match
file.central          Other files refer to it
file.logic            Has long functions
file.stem_length      Length of the file name
file.depth            Depth of the path
file.is_test          Is a test
file.is_example       Is an example
file.is_doc           Is documentation
file.is_config        Is configuration or data
file.is_vendored      Is vendored
file.is_generated     Is generated
file.is_legacy        Is legacy code
file.asked_for        Is the kind asked for
file.best_piece       Score of its best lines
file.model            The model's opinion
piece.body            Has the query's words
piece.body_title      Has the title's words
piece.body_code       Has the query's identifiers
piece.rare_in_file    Has words rare in this file
piece.covered         Covers much of the query
piece.best_line       One line matches well
piece.quoted          The query quotes it
piece.verbatim        Has the exact phrase
piece.has_name        Has the very name
piece.related         Has related terms
piece.related_name    Its name is a related term
piece.similarity      Close in meaning
piece.neighbours      Code around it matches
piece.name            Its name matches
piece.name_spelled    The query spells its name
piece.name_says_all   Its name says it all
piece.defines_exactly The query names it as code
piece.defines_query   Defines the very name
piece.parent_named    The query names its type
piece.line_named      Near a line that is named
piece.used            What it defines is used
piece.comments        Share of comments
piece.is_function     Is a function
piece.is_type         Is a type
piece.is_later_part   Continues a function
piece.is_preamble     Is the file's preamble
piece.is_test         Is a test
piece.size            Size
`
