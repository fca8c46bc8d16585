package compact

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

// check gives the candidate that reply makes, or else what is wrong with it.
func (d draft) check(reply llm.Reply) (candidate session.Digest, flaw string) {
	text := defuse.Tags(strings.TrimSpace(reply.Text))
	size := textsize.EstimateTokens(text)
	switch {
	case len(reply.Calls) > 0 || strings.Contains(text, "<tool_call>") || strings.HasPrefix(strings.TrimLeft(text, "`json\n "), `{"name"`):
		return candidate, "it calls a tool"
	case reply.CutOff:
		return candidate, "it was cut off"
	case !strings.ContainsFunc(text, unicode.IsLetter):
		return candidate, "it is empty"
	case size > d.limit:
		return candidate, fmt.Sprintf("it is too long: %d tokens, with room for %d", size, d.limit)
	case size+budget.MinSaving > d.replaces:
		return candidate, fmt.Sprintf("it is no shorter than what it replaces: %d tokens for %d", size, d.replaces)
	}
	// The flaw of the try before may name what was invented then.
	source, _, _ := strings.Cut(d.request.Messages[0].Text, "\nYour last try was refused")
	if name := invented(text, source); name != "" {
		return candidate, fmt.Sprintf("it names %.100s, which the conversation does not", name)
	}
	candidate = d.digest
	candidate.Notes = append(slices.Clip(d.earlier), text)
	return candidate, ""
}

// invented returns a file or a reference that text names and source does not.
func invented(text, source string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII || !prompt.InPath(r) && r != ':' }) {
		word = strings.TrimRight(word, ".:-")
		if id, ok := strings.CutPrefix(word, session.StoredPrefix); ok && strings.Trim(id, "0123456789") == "" {
			if !slices.Contains(strings.FieldsFunc(source, notInReference), word) {
				return word
			}
			continue
		}
		word, _, _ = strings.Cut(word, ":")
		// Each part has to be known, so that a path may be put together from a folder and its listing.
		if namesFile(word) && slices.ContainsFunc(strings.Split(word, "/"), func(part string) bool { return !strings.Contains(source, part) }) {
			return word
		}
	}
	return ""
}

func notInReference(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != ':' }

// namesFile errs towards no: Node.js and s.go are not taken for files.
func namesFile(word string) bool {
	const extensions = " c h cc cpp hpp cs go rs py rb php java kt scala swift js jsx ts tsx vue css html sh sql lua md rst txt json yaml yml toml xml proto "
	extension := strings.TrimPrefix(path.Ext(word), ".")
	stem := strings.TrimSuffix(word, "."+extension)
	product := extension == "js" && !strings.Contains(word, "/") && word != strings.ToLower(word)
	return extension != "" && len(stem) > 2 && !product && strings.Contains(extensions, " "+extension+" ")
}
