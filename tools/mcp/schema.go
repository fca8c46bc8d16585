package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/defuse"
)

type object = map[string]any

// Past these a schema is taken to refer to itself.
const maxDepth, maxNodes = 8, 500

// portable rewrites a schema in the part of JSON Schema that every provider
// takes: one type for each value, no references, and limits told in words. It
// fails if that would misdescribe the arguments.
func portable(schema json.RawMessage) (json.RawMessage, bool) {
	var r rewriter
	if json.Unmarshal(schema, &r.root) != nil || r.root == nil {
		return nil, false
	}
	plain := r.rewrite(r.root, 0)
	if plain["type"] != "object" {
		return nil, false
	}
	written, err := json.Marshal(plain)
	return written, err == nil
}

type rewriter struct {
	root  object
	nodes int
}

// rewrite returns nil for what has no plain form.
func (r *rewriter) rewrite(value any, depth int) object {
	node := r.resolve(value)
	if r.nodes++; node == nil || depth > maxDepth || r.nodes > maxNodes {
		return nil
	}
	plain := object{"type": node["type"]}
	description, _ := node["description"].(string)
	for _, key := range strings.Fields("enum const default format pattern minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems") {
		if key == "enum" && node["type"] == "string" && allText(node[key]) {
			plain[key] = node[key]
		} else if node[key] != nil {
			written, _ := json.Marshal(node[key]) // it came from JSON
			description += fmt.Sprintf(" (%s: %s)", key, written)
		}
	}
	if description != "" {
		plain["description"] = defuse.Tags(strings.TrimSpace(description))
	}
	switch node["type"] {
	case "string", "number", "integer", "boolean":
		return plain
	case "array":
		if items := r.rewrite(node["items"], depth+1); items != nil {
			plain["items"] = items
			return plain
		}
	case "object":
		if r.addProperties(plain, node, depth) {
			return plain
		}
	}
	return nil
}

func (r *rewriter) addProperties(plain, node object, depth int) bool {
	given, _ := node["properties"].(object)
	required, _ := node["required"].([]any)
	_, hasOthers := node["additionalProperties"].(object)
	if len(given) == 0 && (depth > 0 || hasOthers || node["additionalProperties"] == true) {
		return false
	}
	properties, needed := object{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property := r.rewrite(given[name], depth+1)
		if property == nil || name == "" || len(name) > maxName || plainName(name) != name {
			return false
		}
		if properties[name] = property; slices.Contains(required, any(name)) {
			needed = append(needed, name)
		}
	}
	plain["properties"], plain["required"] = properties, needed
	return true
}

// resolve follows references, and takes "this or null" for "this".
func (r *rewriter) resolve(value any) object {
	node, _ := value.(object)
	node = maps.Clone(node)
	for range maxDepth {
		at := slices.IndexFunc(indirections[:], func(key string) bool { return node[key] != nil })
		if at < 0 {
			if types, several := node["type"].([]any); several {
				node["type"] = sole(types)
			}
			return node
		}
		var target any
		switch next := node[indirections[at]].(type) {
		case string:
			target = r.find(next)
		case []any:
			target = sole(next)
		}
		inner, ok := target.(object)
		if !ok || inner["properties"] != nil && node["properties"] != nil {
			return nil
		}
		delete(node, indirections[at])
		merged := maps.Clone(inner)
		maps.Copy(merged, node)
		node = merged
	}
	return nil
}

var indirections = [...]string{"$ref", "anyOf", "oneOf", "allOf"}

func (r *rewriter) find(reference string) (target any) {
	if path, isLocal := strings.CutPrefix(reference, "#/"); isLocal {
		target = r.root
		for name := range strings.SplitSeq(path, "/") {
			parent, _ := target.(object)
			target = parent[name]
		}
	}
	return target
}

// sole is the one choice that is not null, if there is just one.
func sole(choices []any) any {
	choices = slices.DeleteFunc(slices.Clone(choices), func(choice any) bool {
		schema, _ := choice.(object)
		return choice == "null" || schema["type"] == "null"
	})
	if len(choices) != 1 {
		return nil
	}
	return choices[0]
}

func allText(value any) bool {
	values, _ := value.([]any)
	return len(values) > 0 && !slices.ContainsFunc(values, func(v any) bool { text, _ := v.(string); return text == "" })
}
