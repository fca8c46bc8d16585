package xref

import (
	"context"
	"slices"

	"github.com/lode/lode/chunker"
)

// Link leads to a definition by way of a line: a call, or the definition's own.
type Link struct {
	Def *Def // nil for a caller outside any definition
	Use
}

// distinct keeps the surest link to each definition, and puts the certain ones first.
func distinct(links []Link) []Link {
	slices.SortStableFunc(links, func(a, b Link) int { return a.rank() - b.rank() })
	seen := map[*Def]bool{}
	return slices.DeleteFunc(links, func(l Link) bool {
		again := seen[l.Def] && l.Def != nil
		seen[l.Def] = true
		return again
	})
}

// isCall reports whether the name at i is called, or constructed.
func (f *file) isCall(i int) bool {
	next := f.pastAngles(i + 1)
	switch {
	case f.at(next) == "::":
		next = f.pastAngles(next + 1)
	case f.at(next) == "!" && f.macros:
		return true
	case f.at(next) == "[" && f.isGo:
		next = f.past(next)
	}
	return f.at(next) == "(" || f.at(next) == "{" && f.isLiteral(next) || f.at(f.pathStart(i)-1) == "new" ||
		f.isMember(i+2) && f.at(i+2) == "new" ||
		f.family == "script" && f.at(i-1) == "<" && !f.isName(i-2) || f.at(f.pathStart(i)-1) == "@"
}

// Callers gives a link for each line that calls any of defs, as Uses takes them. A line that only passes a function on is
// a possible caller.
func (r *Resolver) Callers(ctx context.Context, name string, defs []*Def, limit int) ([]Link, error) {
	callable := len(defs) > 0 && !slices.ContainsFunc(defs, (*Def).hasMembers)
	uses, err := r.withConstructions(ctx, query{name: name, defs: defs, limit: limit, keep: func(f *file, i int) bool {
		return f.imported().paths[i] == nil &&
			(f.isCall(i) || callable && !f.is(i-1, "default export") && !f.is(f.up(i)-1, "export"))
	}})
	links := make([]Link, len(uses))
	for i, u := range uses {
		u.Certain = u.Certain && (u.file.bareCalls || u.file.isCall(u.tok))
		links[i] = Link{u.In, u}
	}
	slices.SortStableFunc(links, func(a, b Link) int { return a.rank() - b.rank() })
	return links, err
}

// Declarations lists a function together with its prototypes.
func (d *Def) Declarations() []*Def {
	return append([]*Def{d}, filter(d.file.named(d.ownerName(), d.Base()), func(p *Def) bool {
		return p != d && p.Kind == chunker.Prototype && p.Name == d.Name &&
			(p.file == d.file || d.file.reach == everywhere && !d.isHidden())
	})...)
}

// Callees lists the project's functions that defs call, and the types that they construct, each with its first call.
// It may stop once it has limit of them.
func (r *Resolver) Callees(ctx context.Context, defs []*Def, limit int) (links []Link, err error) {
	for n, d := range defs {
		if ctx.Err() != nil || n%near == near-1 && len(distinct(slices.Clone(links))) > limit {
			break
		}
		f := d.file.load()
		for i, end := max(d.tok+1, f.onLine(d.Line)), d.end(); i < end; i++ {
			if !f.isName(i) || f.defined[i] != nil || !f.bareCalls && !f.isCall(i) || f.isLabel(i) || f.is(i, f.self) ||
				f.is(i, f.super) {
				continue
			}
			v := f.resolve(i)
			callees := v.defs
			if !v.known {
				callees = f.guesses(i)
			}
			callees = filter(callees, func(c *Def) bool {
				return !c.local && (c.isCallable() && (len(callees) == 1 || f.takes(i, c)) ||
					(c.Kind == chunker.Type || c.Kind == chunker.Macro) && f.isCall(i))
			})
			if bodies := filter(callees, func(c *Def) bool { return c.Kind != chunker.Prototype }); len(bodies) > 0 {
				callees = bodies
			}
			for _, c := range callees {
				links = append(links, Link{c, f.use(i, v.known)})
			}
		}
	}
	return distinct(links), ctx.Err()
}
