package skill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/tools"
)

const (
	purpose  = "Load the instructions for a kind of work, or a file of theirs:\n"
	unlisted = "\n%d more: give a few words as name to find one."
	// noArguments stands for $ARGUMENTS in a skill that the model loads. It is no longer, so a page still fits.
	noArguments = "[the task]"
)

type arguments struct {
	Name   string `json:"name"`
	File   string `json:"file,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

// Tool loads skills. Its description lists them in a twentieth of the window, up to 2,000 tokens.
func (l *Library) Tool(window int) tools.Tool {
	listed := slices.DeleteFunc(slices.Clone(l.Entries), func(e Entry) bool { return e.Kind != Skill || e.Manual })
	return tools.Define("skill", purpose+catalogue(listed, min(window/20, 2000)), true, func(scope tools.Scope, args arguments) (tools.Action, error) {
		name := strings.TrimPrefix(strings.TrimSpace(args.Name), "/")
		return tools.Action{Effect: tools.Looks, Subject: strings.TrimSpace(name + " " + args.File), Run: func(context.Context) (tools.Output, error) {
			e, ok := l.find(Skill, name)
			if !ok {
				return suggest(listed, name, scope.Tokens)
			}
			text, err := e.open(args.File, args.Offset, scope.Tokens)
			if err == nil && isInstructions(args.File) {
				text, err = e.fill(text, noArguments)
			}
			return tools.Output{Status: tools.OK, Text: text}, err
		}}, nil
	})
}

// catalogue fits skills in tokens: with ever shorter descriptions, then by name alone, then only the first of them.
func catalogue(skills []Entry, tokens int) string {
	for _, size := range []int{maxDescription, 400, 200, 120, 80, 50} {
		if text := describe(skills, size); textsize.EstimateTokens(text) <= tokens {
			return text
		}
	}
	var names string
	for i, e := range skills {
		more := fmt.Sprintf(unlisted, len(skills)-i)
		if textsize.EstimateTokens(names+e.Name+" "+more) > tokens {
			return strings.TrimSpace(names) + more
		}
		names += e.Name + " "
	}
	return strings.TrimSpace(names)
}

func describe(skills []Entry, size int) string {
	lines := make([]string, len(skills))
	for i, e := range skills {
		lines[i] = e.Name
		if e.Path != "" { // the names of the built-in ones say it all
			lines[i] += ": " + brief(e.Description, size)
		}
	}
	return strings.Join(lines, "\n")
}

// suggest lists the skills that share most words with query, rare words counting for more.
func suggest(skills []Entry, query string, tokens int) (tools.Output, error) {
	terms := make([][]string, len(skills))
	for i, e := range skills {
		terms[i] = stems(e.Name + " " + e.Description)
	}
	scores := map[string]float64{}
	for _, term := range stems(brief(query, 200)) {
		var having []string
		for i, e := range skills {
			if slices.Contains(terms[i], term) {
				having = append(having, e.Name)
			}
		}
		for _, name := range having {
			scores[name] += 1 / float64(len(having))
		}
	}
	found := slices.DeleteFunc(slices.Clone(skills), func(e Entry) bool { return scores[e.Name] == 0 })
	if len(found) == 0 {
		return tools.Output{}, fmt.Errorf("no skill matches %q. Try other words, or do without", brief(query, 80))
	}
	slices.SortStableFunc(found, func(a, b Entry) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return tools.Output{Status: tools.OK, Text: "No skill has that name. The closest:\n" + catalogue(found[:min(len(found), 8)], tokens-20)}, nil
}

func stems(text string) (all []string) {
	for _, identifier := range words.Identifiers(text) {
		for _, word := range words.Split(nil, identifier) {
			all = append(all, words.Stem(word))
		}
	}
	return all
}
