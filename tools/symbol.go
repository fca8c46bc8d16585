package tools

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/navigate"
)

const (
	// maxBodies is how many definitions a name may have for their code to be shown.
	// Of more, the model wants one, and picks it by its signature.
	maxBodies = 6
	// maxUses is more than any budget shows, so the rest can be counted.
	maxUses = 500
)

// searchSymbol gives a name's definitions, in up to half the budget, and then its uses.
func (rt retriever) searchSymbol(scope Scope, name string) Action {
	return Action{Effect: Looks, Subject: "symbol " + name, Run: func(ctx context.Context) (Output, error) {
		answer, err := navigate.Lookup(ctx, rt.index, navigate.Question{Name: name, Relations: []navigate.Relation{navigate.Uses}, Limit: maxUses})
		if err != nil {
			return Output{}, err
		}
		definitions, uses := answer.Definitions, answer.References
		if answer.IsEmpty() && rt.team != nil {
			return success("No code of this project defines or uses that name. Give it as query to search the other repositories too."), nil
		} else if answer.IsEmpty() {
			return success("No code defines or uses that name. Give it as query to find near misses."), nil
		}
		share := scope
		share.Tokens /= 2
		if !rt.offers("read") { // the code can be had in no other way
			share.Tokens = scope.Tokens - textsize.EstimateTokens(rt.listUses(uses, scope.Tokens/4))
		}
		output := rt.showDefinitions(share, definitions)
		output.Text += "\n" + rt.listUses(uses, scope.Tokens-textsize.EstimateTokens(output.Text))
		return output, nil
	}}
}

// showDefinitions gives their code if all of it fits, and otherwise their
// signatures, or for a model that cannot read, the start of each.
func (rt retriever) showDefinitions(scope Scope, definitions []navigate.Definition) Output {
	if len(definitions) == 0 {
		return success("No definition found in the project.")
	}
	if bodies := rt.bodies(definitions, scope.Tokens*3/4); bodies != nil { // a pack needs room for headings
		return rt.pack(scope, certain(bodies), false)
	}
	if bodies := rt.bodies(definitions, math.MaxInt); bodies != nil && !rt.offers("read") {
		return success(bodyStarts(bodies, scope.Tokens))
	}
	rows := []string{"Definitions" + rt.hint("read", "; read one by its path and symbol") + ":"}
	for _, d := range definitions {
		rows = append(rows, fmt.Sprintf("%s:%d-%d %s\t%s", d.Path, d.StartLine, d.EndLine, d.Symbol, d.Signature))
	}
	return success(list(rows, scope.Tokens, "Qualify the name, as in Type.method."))
}

// bodyStarts shares tokens among bodies. What one leaves goes to the next.
func bodyStarts(bodies []retrieve.Result, tokens int) string {
	parts := make([]string, len(bodies))
	for i, b := range bodies {
		heading := fmt.Sprintf("## %s:%d-%d %s\n", b.Path, b.StartLine, b.EndLine, b.Symbol)
		rows := textfile.Lines(retrieve.NumberLines(b.Text, b.StartLine))
		for n, row := range rows {
			rows[n] = textsize.Clip(row, 400)
		}
		parts[i] = heading + list(rows, tokens/(len(bodies)-i)-textsize.EstimateTokens(heading), fmt.Sprintf("It ends at line %d.", b.EndLine))
		tokens -= textsize.EstimateTokens(parts[i])
	}
	return strings.Join(parts, "\n")
}

// bodies is nil if the definitions are too many or too long to show.
func (rt retriever) bodies(definitions []navigate.Definition, tokens int) []retrieve.Result {
	if len(definitions) > maxBodies {
		return nil
	}
	var bodies []retrieve.Result
	for _, d := range definitions {
		f, err := rt.load(d.Path)
		lines := textfile.Lines(f.text)
		if err != nil || f.secret() || d.EndLine > len(lines) { // it has changed since it was indexed
			return nil
		}
		text := strings.Join(lines[d.StartLine-1:d.EndLine], "\n")
		bodies = append(bodies, retrieve.Result{Path: d.Path, StartLine: d.StartLine, EndLine: d.EndLine, Symbol: d.Symbol, Text: text})
		tokens -= textsize.EstimateTokens(retrieve.NumberLines(text, d.StartLine))
	}
	if tokens < 0 {
		return nil
	}
	return bodies
}

// listUses heads each run of uses with the file and symbol that it is in.
func (rt retriever) listUses(uses []navigate.Reference, tokens int) string {
	if len(uses) == 0 {
		return "No uses."
	}
	heading := amount.Of(len(uses), "use") + ":\n"
	if len(uses) == maxUses {
		heading = "At least " + heading
	}
	rows := make([]string, len(uses))
	for i, use := range uses {
		rows[i] = numbered(use.Line, use.Text)
		if i == 0 || use.Path != uses[i-1].Path || use.Symbol != uses[i-1].Symbol || use.Doubt() != uses[i-1].Doubt() {
			rows[i] = strings.TrimSuffix(strings.TrimSpace(use.Path+" "+use.Symbol)+" ("+use.Doubt()+")", " ()") + "\n" + rows[i]
		}
	}
	return heading + list(rows, tokens-textsize.EstimateTokens(heading), rt.hint("grep", "Use grep with a path."))
}

// orAnswer gives the answer to a query such as "who calls X", and leaves any other to search.
func (rt retriever) orAnswer(scope Scope, query string, search Action) Action {
	ordinary := search.Run
	search.Run = func(ctx context.Context) (Output, error) {
		relation, answer, err := navigate.Ask(ctx, rt.index, query, maxUses)
		switch {
		case err != nil:
			return Output{}, err
		case relation == "":
			return ordinary(ctx)
		case relation == navigate.Uses:
			return success(rt.listUses(answer.References, scope.Tokens)), nil
		}
		return success(ListTree(answer, relation, scope.Tokens)), nil
	}
	return search
}

// ListTree writes the callers, callees or subtypes of an answer for a model, in so many tokens.
func ListTree(answer navigate.Answer, relation navigate.Relation, tokens int) string {
	rows := navigate.TreeRows(term.Style{}, *answer.Tree(relation))
	if len(rows) == 0 {
		return fmt.Sprintf("No %s found.", relation)
	}
	heading := amount.Of(len(rows), strings.TrimSuffix(string(relation), "s")) + ":\n"
	if answer.Truncated {
		heading = "At least " + heading
	}
	return heading + list(rows, tokens-textsize.EstimateTokens(heading), "Qualify the name, as in Type.method.")
}
