package xref

import (
	"sort"
	"strings"

	"github.com/lode/lode/chunker"
)

// local is a declaration that the index has no symbol for: a parameter, a variable or a field.
type local struct {
	Def
	from, to int    // the tokens that can see it by its bare name
	outer    *local // the one that it hides
}

// declared lists the declarations of a name that are no symbols, in order.
func (f *file) declared(name string) []*local {
	list, done := f.locals[name]
	if done {
		return list
	}
	for _, i := range f.find(name) {
		if f.defined[i] != nil || !f.declares(i) && !f.setsField(i) {
			if l := visible(list, i); l != nil && f.at(i+1) == "=" && !f.isMember(i) && !f.assigns && has(retyping, f.language) {
				l.value = &value{} // it is assigned again
			}
			continue
		}
		l := &local{Def: *f.newDef(i, chunker.Variable), outer: visible(list, i)}
		l.from, l.to = f.scope(i)
		if f.says(i-1, "type class struct") {
			l.Kind = chunker.Type
		} else if f.says(i-1, functionWords) {
			l.Kind = chunker.Function
		}
		list = append(list, l)
	}
	f.locals[name] = list
	return list
}

func (f *file) newDef(i int, kind chunker.Kind) *Def {
	last := f.line(f.end(i, ";") - 1)
	symbol := chunker.Symbol{Name: f.at(i), Kind: kind, StartLine: f.line(i), Line: f.line(i), EndLine: last}
	return &Def{Symbol: symbol, Path: f.path, file: f, parent: f.inside(i), tok: i, local: true}
}

// visible finds the declaration that token i is, or that is in scope there.
func visible(list []*local, i int) *local {
	n := sort.Search(len(list), func(n int) bool { return list[n].tok > i })
	if n == 0 {
		return nil
	}
	l := list[n-1]
	for l != nil && l.tok != i && (i < l.from || i >= l.to) {
		l = l.outer
	}
	return l
}

// setsField reports an assignment such as self.name = x or @name = x.
func (f *file) setsField(i int) bool {
	onSelf := f.isMember(i) && f.is(i-2, f.self) || f.at(i)[0] == '@'
	return onSelf && (f.at(i+1) == "=" || f.at(i+1) == ":" && f.startsLine(i-2) && f.types == typeColon)
}

// declares reports whether the word at i introduces a name.
func (f *file) declares(i int) bool {
	if f.isMember(i) || f.family == "" || f.imported().paths[i] != nil {
		return false
	}
	first, last := f.names(i)
	before := first - 1
	if f.at(before) == "mut" && f.at(before-1) != "&" {
		before--
	}
	switch {
	case f.is(before, f.declare) && !f.isMember(before):
		return !f.isMember(i+2) && (!f.is(i+1, "( {") || f.at(before) != "let") // let Some(x)
	case f.at(last+1) == ":=", f.at(before) == "for" && f.at(last+1) == "in":
		return true
	case f.types == typeAfter:
		starts := f.startsLine(i) || f.is(i-1, "( [ { , ;")
		return starts && (f.typeFollows(last) ||
			f.startsLine(first) && f.is(f.up(i)-1, "var const") && f.at(f.up(i)) == "(" && !f.is(first-1, "= , + |"))
	case f.assigns && f.at(last+1) == "=" && (f.breaks(first) || f.is(before, "; {")) && f.at(f.up(i)) != "(":
		return true
	case f.types == typeFirst && f.typePrecedes(i):
		return f.is(i+1, "= ; , ) : in [ ( {")
	case f.at(i+1) == "=>" && f.family != "rust" && f.family != "ruby" && f.is(i-1, "( , = => async return"),
		f.family == "jvm" && f.at(last+1) == "->" && f.is(before, "( , = { return") && !f.startsLine(first),
		f.at(before) == "|" && f.is(before-1, "( , = { do move") && f.is(last+1, "| :"):
		return true // a lambda's parameter
	case f.types == typeColon && f.isAnnotated(i):
		in := f.inside(i)
		return f.isParameters(f.up(i)) || in != nil && in.Kind == chunker.Type || f.assigns && f.up(i) < 0 && f.startsLine(i)
	}
	return (f.types != typeFirst || f.is(f.partner(f.up(i))+1, "-> =>") || f.at(i)[0] == '$') && f.isBound(i, i+1, 0)
}

// isAnnotated reports `name: T`.
func (f *file) isAnnotated(i int) bool {
	return (f.at(i+1) == ":" || f.is(i+1, "? !") && f.at(i+2) == ":") &&
		(f.startsLine(i) || f.isWord(i-1) || f.is(i-1, "( ) { , ; * ..."))
}

// isBound reports whether the tokens from i up to next are a whole item of a parameter list, or of a pattern that binds names.
func (f *file) isBound(i, next, depth int) bool {
	open := f.up(i)
	if open < 0 || depth > 3 || !f.is(next, ", ) ] } = :") ||
		!f.is(i-1, "( [ { , ... * & mut ref") && (f.at(i-1) != ":" || f.at(open) != "{") {
		return false
	} else if f.family == "rust" && isCapital(f.at(i)) || f.at(next) == ":" && depth == 0 {
		return false
	}
	start := open
	if f.family == "rust" && f.isName(open-1) {
		start = f.pathStart(open - 1)
	}
	return f.isParameters(open) || f.says(start-1, "let const var val") && f.is(f.past(open), "= in of") ||
		f.at(start-1) == "for" && f.at(f.past(open)) == "in" ||
		f.at(open) != "(" && f.isBound(open, f.past(open), depth+1)
}

// isParameters reports whether the bracket at open holds a function's parameters.
func (f *file) isParameters(open int) bool {
	if f.at(open) != "(" {
		return false
	}
	name := open - 1
	if f.at(name) == ">" {
		name = f.angle(name) - 1
	}
	d, after := f.defined[name], f.past(open)
	return d != nil && d.isCallable() || f.says(name, functionWords) || f.says(name-1, functionWords) && f.isWord(name) ||
		f.at(after) == "=>" || f.at(after) == "->" && f.family == "jvm" ||
		f.family == "script" && (f.at(after) == "{" && f.isName(name) ||
			f.at(after) == ":" && f.is(f.end(after, "=> , ; {"), "=> {") && f.at(name) != "?")
}

// typeFollows reports `name T`. Spacing tells a *T from a product, as formatters write them.
func (f *file) typeFollows(i int) bool {
	return f.isName(i) && !f.startsLine(i+1) && f.spaced(i+1) &&
		(f.isWord(i+1) || f.is(i+1, "[ ...") || f.is(i+1, "* <-") && !f.spaced(i+2))
}

// typePrecedes reports `T name`.
func (f *file) typePrecedes(i int) bool {
	end := i - 1
	for i-end < 4 && f.is(end, "* & && ? ...") {
		end--
	}
	if f.startsLine(i) || end < i-1 && f.at(i-1) != "..." && f.spaced(end+1) == f.spaced(i) || f.at(end-1) == "#" {
		return false
	}
	return f.isName(end) || f.at(end) == "var" || f.at(end) == "]" && f.at(end-1) == "[" ||
		f.at(end) == ">" && f.angle(end) < end
}

// scope gives the tokens that can see what i declares. None can see a field.
func (f *file) scope(i int) (from, to int) {
	in, open := f.inside(i), f.up(i)
	if f.isMember(i) || f.at(i)[0] == '@' || in != nil && in.Kind == chunker.Type || f.says(open-1, "struct interface") {
		return 0, 0
	}
	from, to = i, len(f.list)
	first, last := f.names(i)
	switch {
	case f.is(last+1, "= :="):
		from = f.end(last+1, "; , {") // in x := x.next, the second is the old one
	case f.types == typeAfter && f.at(open) == "(" && !f.is(open-1, "var const"):
		from = f.end(f.partner(open)+1, "{ , ;") // in (url url.URL), the second is the package
	case f.types == typeAfter && f.at(i-1) != "type":
		from = f.end(i, ";")
	case f.at(i+1) == ":" && f.types == typeColon && f.at(open) != "{" && !f.is(first-1, "as lambda"):
		from = f.end(i, ", ; =")
	}
	for in != nil && !in.isCallable() {
		in = in.parent
	}
	if in != nil {
		to = in.end()
	}
	for n := 0; n < 4 && f.at(open) != "(" && f.isBound(open, f.past(open), 1); n++ {
		open = f.up(open)
	}
	switch start := f.onLine(f.line(i)); {
	case f.assigns && f.is(open-1, "lambda") || f.assigns && open < 0, f.assigns && f.at(open) == "{" && f.family == "php":
	case f.says(open-1, "var const let val") || f.at(open) != "{" && f.at(f.past(open)) == "=":
		to = min(to, f.blockEnd(f.up(open)))
	case f.at(open) == "(" && in != nil && f.up(open) == f.up(in.tok) &&
		(f.assigns || f.line(open) <= in.Line || f.types == typeAfter):
	case f.at(open) == "(" && f.types != untyped:
		to = min(to, f.end(f.partner(open)+1, ", ;"), f.blockEnd(f.up(open)))
		if f.is(i+1, "=> -> |") {
			to = f.partner(open)
		}
	case f.isGo && start < i && f.up(start) == open && f.is(start, "if for switch }"):
		to = min(to, f.end(i, ""))
	default:
		to = min(to, f.blockEnd(open))
	}
	return from, to
}

func (f *file) blockEnd(open int) int {
	if open < 0 {
		return len(f.list)
	}
	return f.partner(open)
}

// isLabel reports a word that names an argument, a key, a statement or a built-in type, and so refers to no definition.
func (f *file) isLabel(i int) bool {
	if f.isMember(i) || f.family == "" {
		return false
	}
	isPrimitive := f.is(i, f.primitives) && !f.is(i+1, "( .") && f.imported().paths[i] == nil &&
		(f.is(i-1, ": < | & [ => extends as is keyof") || f.at(i-1) == "," && !f.is(f.up(i), "( {") || f.is(i+1, "> |"))
	if isPrimitive || f.is(i-1, f.labels) {
		return true
	}
	first, _ := f.names(i)
	starts, in := f.is(i-1, "( { ,"), f.at(f.up(i))
	switch f.at(i + 1) {
	case "=":
		return starts && (in == "(" && f.reach != everywhere || f.at(f.up(i)-2) == "enum")
	case ":":
		isSymbol := f.spaced(i+1) && !f.spaced(i+2) // as in `has_many :posts`
		return (starts || f.breaks(i)) && in != "[" && !f.noKeyLabels && !isSymbol &&
			f.at(f.pathStart(first-2)-1) != "case" &&
			!f.is(f.onLine(f.line(i)), "case class") && f.at(first-1) != "case"
	}
	return false
}

func isCapital(name string) bool {
	first := name[:min(len(name), 1)]
	return first != strings.ToLower(first)
}
