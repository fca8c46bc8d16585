package xref

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// The search for subtypes and overrides.

// Subtypes lists the types that directly extend, implement or embed the types among defs, which have one name.
// For a method, it lists those that override or implement it. It may stop once it has limit of them.
func (r *Resolver) Subtypes(ctx context.Context, name string, defs []*Def, limit int) (links []Link, err error) {
	if methods := filter(defs, (*Def).isCallable); len(methods) > 0 && !slices.ContainsFunc(defs, (*Def).hasMembers) {
		return r.overrides(methods), nil
	}
	defs = filter(defs, (*Def).hasMembers)
	for _, d := range defs {
		if d.Kind == chunker.Extension {
			defs = append(defs, d.file.selfAt(d).defs...)
		}
	}
	links, err = r.extending(ctx, name, defs)
	for _, iface := range filter(defs, (*Def).isInterface) {
		if err == nil && len(links) < limit {
			links, err = r.appendImplementers(ctx, distinct(links), iface, limit)
		}
	}
	return distinct(links), err
}

func (r *Resolver) extending(ctx context.Context, name string, defs []*Def) (links []Link, err error) {
	bases := map[*Def][]int{}
	uses, err := r.search(ctx, query{name: name, defs: defs, limit: -1, skim: mayBeBase, keep: func(f *file, i int) bool {
		t := f.typeAround(i)
		if _, done := bases[t]; !done && t != nil {
			bases[t] = t.baseTokens()
		}
		return slices.Contains(bases[t], i) && (!f.isGo || t.body() >= 0)
	}})
	for _, u := range uses {
		t := u.file.typeAround(u.tok)
		links = append(links, Link{t, t.Site(u.Certain)})
	}
	return links, err
}

// mayBeBase spares most Go files from being read for what they embed, which stands alone in its struct.
func mayBeBase(f *file, before, after string) bool {
	before = strings.TrimRight(strings.TrimRightFunc(before, func(r rune) bool { return r > ' ' && r != '{' && r != ';' }), " \t")
	return !f.isGo || before != "" && strings.ContainsAny(before[len(before)-1:], "\n{;") && after != "" &&
		strings.ContainsAny(after[:1], " \t\n[;}")
}

// typeAround is the type whose definition holds a token, be it one within a function.
func (f *file) typeAround(i int) *Def {
	in := f.inside(i)
	for _, from := range []int{f.onLine(f.line(i)), f.onLine(f.line(f.up(i)))} {
		if (in == nil || !in.hasMembers()) && f.says(from, "class type") && f.isWord(from+1) {
			if l := visible(f.declared(f.at(from+1)), from+1); l != nil {
				return &l.Def
			}
		}
	}
	for in != nil && !in.hasMembers() {
		in = in.parent
	}
	return in
}

// appendImplementers looks among the types that have the interface's rarest method, and those that embed one of them.
func (r *Resolver) appendImplementers(ctx context.Context, links []Link, iface *Def, limit int) ([]Link, error) {
	methods, _ := iface.methods()
	if len(methods) == 0 {
		return links, nil
	}
	rarest := slices.MinFunc(methods, func(a, b *Def) int { return len(r.corpus.Defining(a.Base())) - len(r.corpus.Defining(b.Base())) })
	if _, err := r.loadSpelling(ctx, r.corpus.Defining(rarest.Base()), rarest.Base(), nil); err != nil {
		return nil, err
	}
	var types []*Def
	for _, m := range r.members(rarest.Base()) {
		if m.file.isGo && m.shape() == rarest.shape() {
			types = append(types, m.owners()...)
		}
	}
	seen, next := map[*Def]bool{iface: true}, []*Def{}
	for len(types)+len(next) > 0 {
		for _, t := range types {
			if is, certain := t.implements(iface); is && !seen[t] {
				links = append(links, Link{t, t.Site(certain)})
			}
			if !seen[t] && !t.local {
				next = append(next, t)
			}
			seen[t] = true
		}
		if len(next) == 0 || len(links) >= limit && len(distinct(slices.Clone(links))) >= limit {
			break
		}
		embedders, err := r.extending(ctx, next[0].Base(), next[:1])
		if err != nil {
			return nil, err
		}
		types, next = nil, next[1:]
		for _, e := range embedders {
			types = append(types, e.Def)
		}
	}
	return links, ctx.Err()
}

func (r *Resolver) overrides(methods []*Def) (links []Link) {
	var owners []*Def
	for _, m := range methods {
		owners = append(owners, m.owners()...)
	}
	for _, m := range r.members(methods[0].Base()) {
		if slices.ContainsFunc(m.owners(), func(t *Def) bool {
			return slices.ContainsFunc(owners, func(base *Def) bool { return t != base && t.isA(base) })
		}) {
			links = append(links, Link{m, m.Site(true)})
		}
	}
	return links
}
