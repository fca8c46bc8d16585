package chunker

import (
	"slices"
	"strings"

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

// named is for a node with a name field.
func named(kind Kind) definer {
	return func(n node) (node, Kind) { return n.field("name"), kind }
}

// namedByChild is for grammars that have no fields.
func namedByChild(kind Kind, childType string) definer {
	return func(n node) (node, Kind) { return n.child(childType), kind }
}

// withBody leaves out a mere mention, such as `struct a *p` or `mod a;`.
func withBody(kind Kind) definer {
	return func(n node) (node, Kind) {
		if !n.field("body").ok() {
			return node{}, ""
		}
		if name := n.field("name"); name.is("template_type") {
			return name.field("name"), kind
		}
		return n.field("name"), kind
	}
}

// assigned is for an assignment to one plain name.
func assigned(nameType string) definer {
	return func(n node) (node, Kind) {
		if left := n.field("left"); left.is(nameType) {
			return left, Variable
		}
		return node{}, ""
	}
}

// anonymous marks a function that has no name, but may hold some that do.
func anonymous(node) (node, Kind) { return node{}, Function }

// scriptBinding is for a name that is given a function. Any other value makes
// it a symbol of the kind otherwise, if that is set.
func scriptBinding(nameField, valueField string, otherwise Kind) definer {
	return func(n node) (node, Kind) {
		name, value := n.field(nameField), n.field(valueField)
		switch {
		case !name.is("identifier", "property_identifier", "private_property_identifier", "member_expression", "string"):
		case value.is("function_expression") && value.field("name").ok() && name.text() == "module.exports":
			return value.field("name"), Function
		case isScriptFunction(value, otherwise == "", 0):
			return name, Function
		case otherwise != "" && !strings.HasPrefix(value.text(), "require("):
			return name, otherwise
		}
		return node{}, ""
	}
}

// isScriptFunction reports a function, perhaps under a cast. With wrapped, so is what a call makes of one, as in
// debounce(() => {}), but not what a callback of a list or a promise yields.
func isScriptFunction(value node, wrapped bool, depth int) bool {
	const maxWrappers, maxArguments = 6, 4
	const yielding = "map flatMap filter reduce reduceRight find findIndex findLast some every sort toSorted forEach " +
		"from replace replaceAll then catch finally refine superRefine transform default setTimeout setInterval require"
	switch {
	case !value.ok() || depth == maxWrappers:
	case value.is("arrow_function", "function_expression", "generator_function"):
		return true
	case value.is("parenthesized_expression", "as_expression", "satisfies_expression"):
		return isScriptFunction(value.child(), wrapped, depth+1)
	case wrapped && value.is("call_expression"):
		callee, arguments := value.field("function"), value.field("arguments")
		if !arguments.ok() || listed(yielding, []byte(callee.field("property").or(callee).text())) {
			return false
		}
		for i := range min(int(arguments.NamedChildCount()), maxArguments) {
			if isScriptFunction(node{arguments.NamedChild(i), value.src}, true, depth+1) {
				return true
			}
		}
	}
	return false
}

// scriptTest names a test by its title, as in it("closes", ...).
func scriptTest(n node) (node, Kind) {
	if callee := n.field("function"); callee.is("identifier") && (callee.text() == "it" || callee.text() == "test") {
		if title := n.field("arguments").child(); title.is("string") {
			return title, testCase
		}
	}
	return node{}, ""
}

func rustImpl(n node) (node, Kind) {
	target := n.field("type")
	for target.is("generic_type", "reference_type", "pointer_type") {
		target = target.field("type")
	}
	return target, Extension
}

func javaField(n node) (node, Kind) { return n.field("declarator").field("name"), Variable }

func kotlinProperty(n node) (node, Kind) {
	return n.child("variable_declaration").child("simple_identifier"), Variable
}

func scalaGiven(n node) (node, Kind) {
	if n.field("body").is("with_template_body") {
		return n.field("name"), Extension
	}
	return n.field("name"), Variable
}

// rubyConstant takes the likes of `A = Struct.new(:b) do` for a class.
func rubyConstant(n node) (node, Kind) {
	name, kind := assigned("constant")(n)
	if name.ok() && listed("Struct Data Class Module", []byte(n.field("right").field("receiver").text())) {
		kind = Type
	}
	return name, kind
}

func swiftType(n node) (node, Kind) {
	if n.child("extension").ok() {
		return n.field("name"), Extension
	}
	return n.field("name"), Type
}

func luaBinding(n node) (node, Kind) {
	if n.field("value").is("function") {
		return n.field("name"), Function
	}
	return node{}, ""
}

func elixirCall(n node) (node, Kind) {
	first := n.child("arguments").child()
	switch n.field("target").text() {
	case "defmodule", "defprotocol":
		return first, Module
	case "defimpl":
		return first, Extension
	case "test":
		return first, testCase
	case "def", "defp", "defmacro", "defmacrop", "defguard", "defguardp", "defdelegate":
		if first.field("operator").is("when") {
			first = first.field("left")
		}
		return first.field("target").or(first.field("operator")).or(first), Function
	}
	return node{}, ""
}

// cDeclarator digs the name out of a declarator, and tells whether it is a function's.
func cDeclarator(n node) (name node, isFunction bool) {
	for name = n.field("declarator"); name.ok() && strings.HasSuffix(name.Type(), "_declarator"); {
		if name.is("function_declarator", "parenthesized_declarator") {
			isFunction = name.is("function_declarator")
		}
		name = name.field("declarator").or(name.child())
	}
	return name, isFunction
}

// cFunction passes over what only looks like a function because of a macro,
// such as `BEGIN_API namespace a { ... }`, so that the walk enters it.
func cFunction(n node) (node, Kind) {
	name, isFunction := cDeclarator(n)
	if !isFunction && !name.is("operator_cast") {
		return node{}, ""
	}
	switch name.text() {
	case "if", "for", "while", "switch": // a stray block, after a syntax error
		return node{}, Function
	}
	return name, Function
}

func cDeclaration(n node) (node, Kind) {
	name, isFunction := cDeclarator(n)
	switch {
	case isFunction:
		return name, Prototype
	case n.field("declarator").is("init_declarator") && n.StartPoint().Column == 0:
		return name, Variable
	}
	return node{}, ""
}

func cMember(n node) (node, Kind) {
	if name, isFunction := cDeclarator(n); isFunction {
		return name, Prototype
	}
	return node{}, ""
}

func cTypedef(n node) (node, Kind) {
	name, _ := cDeclarator(n)
	return name, alias
}

// Kinds that the walk treats in a way of their own, and no Symbol keeps.
const (
	testCase Kind = "test"  // a Function whose name is a sentence
	alias    Kind = "alias" // a Type that is not entered
)
