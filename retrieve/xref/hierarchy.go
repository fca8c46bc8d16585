package xref

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// body is the brace of a Go struct or interface, or -1.
func (t *Def) body() int {
	if i := t.definition(); t.file.is(i, "struct interface") {
		return i + 1
	}
	return -1
}

func (t *Def) isInterface() bool { return t.file.isGo && t.file.load().at(t.body()-1) == "interface" }

// baseTokens lists the names of what a type extends, implements, mixes in or embeds, as its definition spells them.
func (t *Def) baseTokens() (names []int) {
	f := t.file.load()
	if t.tok < 0 {
		return nil
	} else if f.isGo {
		return t.embedded()
	} else if t.Kind == chunker.Extension && f.family == "elixir" {
		return []int{t.tok}
	} else if t.Kind == chunker.Extension && f.family == "rust" {
		i := t.tok
		for i > t.tok-near && f.at(i) != "impl" {
			i--
		}
		if name := f.pathEnd(f.pastAngles(i + 1)); f.at(f.pastAngles(name+1)) == "for" {
			return []int{name}
		}
		return nil
	}
	i, end := t.definition(), t.end()
	if f.family == "python" {
		end = f.past(i)
		i++
	} else if f.types == untyped {
		end = f.onLine(t.Line + 1)
		i = t.tok + 1
	}
	for ; i < min(end, t.tok+16*near) && !f.is(i, "{ ; where permits do"); i = f.past(max(i, f.pastAngles(i)-1)) {
		before := i - 1
		for f.is(before, `public private protected virtual \`) {
			before--
		}
		if f.isName(i) && f.is(before, "extends implements with : < , ( + & =") && !f.is(i, "virtual") && f.at(i+1) != "=" &&
			(f.at(before) != "=" || f.family != "python" && f.at(f.pastAngles(f.pathEnd(i)+1)) != "|") {
			names = append(names, f.pathEnd(i))
		}
	}
	for i := t.tok; f.mixins != "" && i < t.end(); i++ {
		if f.is(i, f.mixins) && f.inside(i) == t && !f.isMember(i) {
			for j := i + 1; f.line(j) == f.line(i) && (f.isWord(j) || f.isMember(j+1)); j = f.pathEnd(j) + 2 {
				if !f.isWord(j) {
					j++
				}
				if names = append(names, f.pathEnd(j)); f.at(f.pathEnd(j)+1) != "," {
					break
				}
			}
		}
	}
	return names
}

// embedded lists the embedded types of a Go type, or the one that it is defined as.
func (t *Def) embedded() (names []int) {
	f, open := t.file, t.body()
	if i := t.definition(); open < 0 {
		if f.at(i) == "=" {
			i++
		}
		if f.isName(i) && f.at(i) != "map" {
			return []int{f.pathEnd(i)}
		}
		return nil
	}
	for i := open + 1; i < f.partner(open); i = f.past(i) {
		if name := i; f.startsLine(i) || f.is(i-1, "{ ;") {
			if f.at(name) == "*" {
				name++
			}
			name = f.pathEnd(name)
			if f.isWord(name) && (f.startsLine(name+1) || f.isString(name+1) || f.is(name+1, "; }") ||
				f.at(name+1) == "[" && !f.spaced(name+1)) {
				names = append(names, name)
			}
		}
	}
	return names
}

// supertypes resolves a type's baseTokens, and then those of its extensions.
func (t *Def) supertypes() []value {
	if t.bases != nil {
		return *t.bases
	}
	t.bases = new([]value) // code may be circular
	var bases []value
	extensions := filter(t.file.named(t.ownerName(), t.Base()), func(e *Def) bool {
		return e.Kind == chunker.Extension && slices.Contains(e.file.selfAt(e).defs, t)
	})
	for _, part := range append([]*Def{t}, extensions...) {
		for _, i := range part.baseTokens() {
			base := part.file.resolve(i)
			base.instance, base.defs = true, filter(base.defs, func(b *Def) bool { return b != t })
			bases = append(bases, base)
		}
	}
	t.bases = &bases
	return bases
}

// isA reports whether a value of the type can stand where other is declared.
func (t *Def) isA(other *Def) bool {
	if t.file.isGo {
		is, _ := t.implements(other)
		return is
	}
	return slices.Contains(t.ancestors(), other) ||
		other.isStructural() && !slices.ContainsFunc(other.file.defs, func(m *Def) bool {
			return m.parent == other && m.isCallable() && !t.member(m.Base()).known
		})
}

// isStructural reports an interface that a type need not declare, outside Go.
func (t *Def) isStructural() bool {
	f := t.file.load()
	return f.is(t.tok-1, f.shapes) ||
		f.family == "python" && slices.ContainsFunc(t.baseTokens(), func(i int) bool { return f.at(i) == "Protocol" })
}

// ancestors lists a type and all that is above it.
func (t *Def) ancestors() []*Def {
	all := []*Def{t}
	for n := 0; n < len(all) && n < near; n++ {
		for _, base := range all[n].supertypes() {
			all = append(all, filter(base.defs, func(b *Def) bool { return !slices.Contains(all, b) })...)
		}
	}
	return all
}

// foreignBases names the types from outside the project through which a method of the type may be called.
func (t *Def) foreignBases(method string) (modules []string) {
	if t.file.isGo {
		return t.foreignInterfaces(method)
	}
	for _, ancestor := range t.ancestors() {
		for _, base := range ancestor.supertypes() {
			if len(base.defs) == 0 {
				modules = append(modules, base.module)
			}
		}
	}
	return modules
}

// standardInterfaces has the methods of the interfaces of Go's library that projects implement most.
var standardInterfaces = map[string]string{
	"error": "Error", "fmt/Stringer": "String", "flag/Value": "String Set", "sort/Interface": "Len Less Swap",
	"io/Reader": "Read", "io/Writer": "Write", "io/Closer": "Close", "io/Seeker": "Seek",
	"io/ReaderAt": "ReadAt", "io/WriterAt": "WriteAt", "io/ReaderFrom": "ReadFrom", "io/WriterTo": "WriteTo",
	"io/ReadCloser": "Read Close", "io/WriteCloser": "Write Close", "io/ReadWriter": "Read Write", "io/ReadSeeker": "Read Seek",
	"io/ReadWriteCloser": "Read Write Close", "io/ReadSeekCloser": "Read Seek Close",
	"io/fs/FS": "Open", "io/fs/File": "Stat Read Close", "io/fs/DirEntry": "Name IsDir Type Info",
	"io/fs/FileInfo": "Name Size Mode ModTime IsDir Sys", "os/FileInfo": "Name Size Mode ModTime IsDir Sys",
	"net/Addr": "Network String", "net/Listener": "Accept Close Addr",
	"net/Conn":         "Read Write Close LocalAddr RemoteAddr SetDeadline SetReadDeadline SetWriteDeadline",
	"net/http/Handler": "ServeHTTP", "net/http/RoundTripper": "RoundTrip", "net/http/Flusher": "Flush",
	"net/http/Hijacker": "Hijack", "net/http/ResponseWriter": "Header Write WriteHeader",
	"encoding/json/Marshaler": "MarshalJSON", "encoding/json/Unmarshaler": "UnmarshalJSON",
	"encoding/TextMarshaler": "MarshalText", "encoding/TextUnmarshaler": "UnmarshalText",
	"context/Context": "Deadline Done Err Value", "sync/Locker": "Lock Unlock", "hash/Hash": "Write Sum Reset Size BlockSize",
	"log/slog/Handler": "Enabled Handle WithAttrs WithGroup",
}

// foreignInterfaces is foreignBases for Go, where no type declares them. It gives the standard interfaces that the type
// embeds or has the methods of, and those that its file asserts, as in `var _ a.Interface = (*T)(nil)`.
func (t *Def) foreignInterfaces(method string) (modules []string) {
	f := t.file.load()
	for module, methods := range standardInterfaces {
		isEmbedded := slices.ContainsFunc(t.supertypes(), func(base value) bool { return base.module == module })
		if has(methods, method) &&
			(isEmbedded || !slices.ContainsFunc(strings.Fields(methods), func(m string) bool { return !t.member(m).known })) {
			modules = append(modules, module)
		}
	}
	for _, i := range f.find("_") {
		equals := f.pathEnd(i+1) + 1
		if f.typeFollows(i) && f.at(equals) == "=" && slices.Contains([]string{f.at(equals + 1), f.at(equals + 2), f.at(equals + 3)}, t.Name) {
			modules = append(modules, f.typeAt(i+1).module)
		}
	}
	return modules
}

// methods lists what a Go interface asks for. They are not all if it embeds one from outside the project.
func (t *Def) methods() (methods []*Def, all bool) {
	all = true
	for _, part := range t.ancestors() {
		f := part.file.load()
		for i := part.body() + 1; i > 0 && i < f.partner(part.body()); i = f.past(i) {
			if d := f.defined[i]; d != nil {
				methods = append(methods, d)
			} else if f.isName(i) && f.at(i+1) == "(" && (f.startsLine(i) || f.is(i-1, "{ ;")) {
				methods = append(methods, f.newDef(i, chunker.Method))
			}
		}
		all = all && !slices.ContainsFunc(part.supertypes(), func(base value) bool { return len(base.defs) == 0 })
	}
	return methods, all
}

// implements reports whether a Go type has the methods of an interface.
func (t *Def) implements(iface *Def) (is, certain bool) {
	if !iface.isInterface() {
		return false, false
	}
	methods, all := iface.methods()
	for _, wanted := range methods {
		if !slices.ContainsFunc(t.member(wanted.Base()).defs, func(m *Def) bool { return m.isCallable() && m.shape() == wanted.shape() }) {
			return false, false
		}
	}
	return len(methods) > 0, all
}

// shape is a Go function's signature without the names of parameters and packages.
func (d *Def) shape() string {
	f, open := d.file, d.parameters()
	var b strings.Builder
	for i, end := open, f.end(open, "; {"); open >= 0 && i < end; i++ {
		switch _, last := f.names(i); {
		case f.isWord(i) && f.is(i-1, "( ,") && f.typeFollows(last):
			for j := last + 1; last > i && j < f.end(last+1, ","); j++ { // in `a, b T`, a is a T too
				b.WriteString(f.shapeAt(j))
			}
		case f.is(i, "( ) ,") && (i != f.partner(open)):
		default:
			b.WriteString(f.shapeAt(i))
		}
	}
	return b.String()
}

func (f *file) shapeAt(i int) string {
	if f.is(i, ". { } any interface") || f.at(i+1) == "." {
		return ""
	}
	return f.at(i) + " "
}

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
	return !f.isGo || before != "" && strings.Contains("\n{;", before[len(before)-1:]) && after != "" &&
		strings.Contains(" \t\n[;}", after[:1])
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

// members lists, in order, the definitions of a name that belong to something.
func (r *Resolver) members(name string) (defs []*Def) {
	for owner, list := range r.byOwner(name) {
		if owner != "" {
			defs = append(defs, list...)
		}
	}
	slices.SortFunc(defs, compareDefs)
	return defs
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
