package navigate

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve/xref"
)

// Relation is what can be asked about a name, besides where it is defined.
type Relation string

// The relations.
const (
	Uses     Relation = "uses"
	Callers  Relation = "callers"
	Callees  Relation = "callees"
	Subtypes Relation = "subtypes"
)

// MaxDepth is the most levels that a tree may have.
const MaxDepth = 10

// Question asks about a name, which may be qualified, as in Type.Method.
type Question struct {
	Name      string
	Relations []Relation
	Depth     int // of each tree; 1 if zero
	Limit     int // for the definitions, the uses, and each tree as a whole
}

// Answer has the certain entries of each list before the possible ones.
type Answer struct {
	Name        string       `json:"name"`
	Definitions []Definition `json:"definitions"`
	References  []Reference  `json:"references"`
	Callers     []*Node      `json:"callers,omitzero"`
	Callees     []*Node      `json:"callees,omitzero"`
	Subtypes    []*Node      `json:"subtypes,omitzero"`
	Truncated   bool         `json:"truncated,omitempty"` // by the limit
}

// Reference is a line that uses a name.
type Reference struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Symbol  string `json:"symbol"` // the innermost one around the line, if any
	Text    string `json:"text"`
	Certain bool   `json:"certain"`
	Via     string `json:"via,omitempty"` // the method of an interface or base type that the line names

	language, whole string // the line as it stands
}

// Node is a caller's call, or the definition of a callee or a subtype.
type Node struct {
	Reference
	CalledAt int     `json:"called_at,omitempty"` // of a callee: the line of its first call
	Repeated bool    `json:"repeated,omitempty"`  // its children are elsewhere in the tree, or it is the root
	Children []*Node `json:"children,omitempty"`
}

// Tree gives the nodes of a relation other than Uses.
func (a *Answer) Tree(relation Relation) *[]*Node {
	return map[Relation]*[]*Node{Callers: &a.Callers, Callees: &a.Callees, Subtypes: &a.Subtypes}[relation]
}

// IsEmpty reports that nothing was found.
func (a *Answer) IsEmpty() bool {
	return len(a.Definitions)+len(a.References)+len(a.Callers)+len(a.Callees)+len(a.Subtypes) == 0
}

// Lookup answers a question from the files as they are now.
func Lookup(ctx context.Context, ix *index.Index, q Question) (a Answer, err error) {
	err = withCorpus(ctx, ix, func(ctx context.Context, c *corpus) (err error) {
		defs := c.definitions(q.Name)
		if name, isCall := strings.CutSuffix(q.Name, "()"); isCall && len(defs) == 0 { // unless it is C++'s operator()
			q.Name, defs = name, c.definitions(name)
		}
		a, err = c.answer(ctx, q, defs)
		return err
	})
	return a, err
}

func (c *corpus) answer(ctx context.Context, q Question, defs []*xref.Def) (a Answer, err error) {
	a = Answer{Name: q.Name, Definitions: []Definition{}, References: []Reference{}, Truncated: len(defs) > q.Limit}
	for _, d := range defs[:min(len(defs), q.Limit)] {
		a.Definitions = append(a.Definitions, define(d.Path, d.Symbol, d.Lines()))
	}
	defs = inCode(defs, q.Name)
	for _, relation := range q.Relations {
		if relation == Uses {
			err = c.addUses(ctx, &a, q, defs)
		} else {
			err = c.addTree(ctx, &a, q, relation, defs)
		}
		if err != nil {
			break
		}
	}
	return a, err
}

// inCode keeps the definitions that code can refer to, and of several spellings the one that was asked for or else the first.
func inCode(defs []*xref.Def, name string) []*xref.Def {
	defs = slices.DeleteFunc(slices.Clone(defs), func(d *xref.Def) bool { return d.Kind == chunker.Heading })
	base := xref.Base(name)
	if len(defs) > 0 && !slices.ContainsFunc(defs, func(d *xref.Def) bool { return d.Base() == base }) {
		base = defs[0].Base()
	}
	return slices.DeleteFunc(defs, func(d *xref.Def) bool { return d.Base() != base })
}

func (c *corpus) addUses(ctx context.Context, a *Answer, q Question, defs []*xref.Def) error {
	uses, err := c.resolver.Uses(ctx, q.Name, defs, q.Limit+1)
	a.Truncated = a.Truncated || len(uses) > q.Limit
	for _, u := range uses[:min(len(uses), q.Limit)] {
		a.References = append(a.References, reference(u))
	}
	return err
}

func reference(u xref.Use) Reference {
	r := Reference{Path: u.Path, Line: u.Line, Certain: u.Certain, Via: u.Via, language: u.Language, whole: u.Text()}
	r.Text = clip(strings.TrimSpace(r.whole))
	if u.In != nil {
		r.Symbol = u.In.Name
	}
	return r
}

// addTree grows the tree level by level, so that the limit cuts off what is farthest.
func (c *corpus) addTree(ctx context.Context, a *Answer, q Question, relation Relation, roots []*xref.Def) error {
	type branch struct {
		nodes *[]*Node
		name  string
		defs  []*xref.Def
		depth int
	}
	*a.Tree(relation) = []*Node{}
	queue, room, seen := []branch{{a.Tree(relation), q.Name, roots, 1}}, q.Limit, map[*xref.Def]bool{}
	for _, d := range roots {
		seen[d] = true
	}
	for ; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		links, err := c.links(ctx, relation, b.name, b.defs, room+1)
		if err != nil {
			return err
		}
		for n, link := range links {
			if room == 0 {
				a.Truncated = true
				return nil
			}
			node := &Node{Reference: reference(link.Use)}
			if relation == Callees {
				node.Reference, node.CalledAt = reference(link.Def.Site(link.Certain)), link.Line
			}
			*b.nodes, room = append(*b.nodes, node), room-1
			if link.Def == nil || b.depth >= q.Depth || relation == Callers && !link.Def.IsFunction() ||
				relation == Callees && link.Def.Kind == chunker.Type {
				continue
			}
			if !seen[link.Def] {
				queue = append(queue, branch{&node.Children, link.Def.Base(), link.Def.Declarations(), b.depth + 1})
			} else if n == 0 || links[n-1].Def != link.Def {
				node.Repeated = true
			}
			seen[link.Def] = true
		}
	}
	return nil
}

func (c *corpus) links(ctx context.Context, relation Relation, name string, defs []*xref.Def, limit int) ([]xref.Link, error) {
	switch relation {
	case Callers:
		return c.resolver.Callers(ctx, name, defs, limit)
	case Callees:
		return c.resolver.Callees(ctx, defs, limit)
	default:
		return c.resolver.Subtypes(ctx, name, defs, limit)
	}
}
