package xref

import (
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// Whether a word is a use of the target, and how surely.

// judge decides whether token i uses the target.
func (t *target) judge(f *file, i int) (Use, bool) {
	if !f.isWord(i) {
		return f.use(i, false), true
	}
	v := f.resolve(i)
	if len(t.defs) == 0 {
		return t.judgeByName(f, i, v)
	}
	if f.isLabel(i) && (!f.isGo || len(v.defs) == 0 || v.defs[0].Kind != chunker.Variable) {
		return Use{}, false
	}
	switch {
	case t.isAmong(v.defs):
		return f.use(i, true), true
	case len(v.defs) > 0 && v.defs[0].local && f.isMember(i) && f.moduleValues: // a field may hold the function
		return f.use(i, false), slices.ContainsFunc(t.defs, func(d *Def) bool {
			return d.parent == nil && d.qualifier() != "" && len(d.owners()) == 0 || d.qualifier() == "" && d.isHandedOn()
		})
	case len(v.defs) > 0:
		return f.useThrough(i, v.defs[0].qualifier()),
			len(v.receiver) > 0 && !f.is(i-2, f.super) && !f.is(i-4, f.super) && t.dispatchesFrom(v.receiver[0])
	case f.isGo && v.known && len(v.receiver) > 0: // an interface may embed a dependency's
		return f.useThrough(i, v.receiver[0].Name), t.dispatchesFrom(v.receiver[0])
	case v.known && v.instance && !f.is(i-2, f.super) && t.foreignBases()[path.Dir(v.module)]:
		return f.useThrough(i, path.Base(path.Dir(v.module))), slices.ContainsFunc(t.defs, func(d *Def) bool { return f.takes(i, d) })
	case v.known && (!f.extensions || !f.isMember(i)):
		return Use{}, false
	}
	return f.use(i, false), slices.ContainsFunc(t.defs, func(d *Def) bool { return f.couldMean(i, d) && (!v.known || d.isExtension()) })
}

// judgeByName is judge for a target without definitions, whose path is compared with that of the value.
func (t *target) judgeByName(f *file, i int, v value) (Use, bool) {
	full := v.module
	if len(v.defs) > 0 && !v.defs[0].local {
		return Use{}, false
	} else if len(v.receiver) > 0 && len(v.defs) > 0 {
		full = v.receiver[0].Base() + "/" + f.at(i)
		if owner := v.defs[0].parent; owner != nil && !strings.HasSuffix("/"+full, "/"+t.path) {
			full = owner.Base() + "/" + f.at(i)
		}
	}
	certain := strings.HasSuffix("/"+full, "/"+t.path)
	return f.use(i, certain), certain || !strings.Contains(t.path, "/") || !v.known && f.isMember(i) || f.isLabel(i)
}

// dispatchesFrom reports whether a receiver declared as that type may be of the target's.
func (t *target) dispatchesFrom(receiver *Def) bool {
	may, done := t.dispatches[receiver]
	if !done && (!receiver.file.isGo || receiver.isInterface()) {
		may = slices.ContainsFunc(t.defs, func(d *Def) bool {
			return d.isCallable() && !d.isConstructor() &&
				slices.ContainsFunc(d.owners(), func(owner *Def) bool { return owner.isA(receiver) })
		})
		t.dispatches[receiver] = may
	}
	return may
}

// foreignBases names the types from outside the project that the target's types extend or implement.
func (t *target) foreignBases() map[string]bool {
	if t.bases == nil {
		t.bases = map[string]bool{}
		for _, d := range filter(t.defs, (*Def).isCallable) {
			for _, owner := range d.owners() {
				for _, base := range owner.foreignBases(d.Base()) {
					t.bases[base] = true
				}
			}
		}
	}
	return t.bases
}
