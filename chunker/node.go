package chunker

import (
	"slices"

	sitter "github.com/smacker/go-tree-sitter"
)

// node is a syntax node that may be absent, so that lookups can be chained.
type node struct {
	*sitter.Node
	src []byte
}

func (n node) ok() bool { return n.Node != nil }

func (n node) is(types ...string) bool { return n.ok() && slices.Contains(types, n.Type()) }

func (n node) text() string {
	if !n.ok() {
		return ""
	}
	return string(n.src[n.StartByte():min(n.EndByte(), n.StartByte()+4*maxNameBytes)])
}

func (n node) field(name string) node {
	if !n.ok() {
		return n
	}
	return node{n.ChildByFieldName(name), n.src}
}

// child returns the first child of one of the types, or the first named child
// if none is given. Names come early, so it does not look far.
func (n node) child(types ...string) node {
	const near = 12
	if !n.ok() {
		return n
	}
	for i := range min(int(n.ChildCount()), near) {
		if c := (node{n.Child(i), n.src}); c.is(types...) || len(types) == 0 && c.IsNamed() {
			return c
		}
	}
	return node{}
}

func (n node) or(other node) node {
	if n.ok() {
		return n
	}
	return other
}
