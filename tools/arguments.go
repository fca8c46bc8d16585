package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
)

// Define makes a tool whose parameters are the fields of the struct A.
func Define[A any](name, description string, readOnly bool, prepare func(Scope, A) (Action, error)) Tool {
	return Tool{
		Name:        name,
		Description: description,
		Parameters:  parametersOf[A]().schema(),
		ReadOnly:    readOnly,
		Prepare: func(scope Scope, arguments string) (Action, error) {
			args, err := Decode[A](name, arguments)
			if err != nil {
				return Action{}, err
			}
			return prepare(scope, args)
		},
	}
}

// Decode reads a call's arguments as the tool that [Define] makes of A does.
func Decode[A any](tool, arguments string) (args A, err error) {
	params := parametersOf[A]()
	if err := params.decode(arguments, reflect.ValueOf(&args).Elem()); err != nil {
		return args, fmt.Errorf("%w. Call it as %s{%s}", err, tool, params)
	}
	return args, nil
}

// parameters describes a struct of strings, ints, bools, pointers to those, and lists of strings or of such
// structs. A field tagged omitempty is optional.
type parameters []parameter

type parameter struct {
	name     string
	kind     reflect.Type
	optional bool
}

func parametersOf[A any]() parameters { return fieldsOf(reflect.TypeFor[A]()) }

func fieldsOf(t reflect.Type) (params parameters) {
	for field := range t.Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		params = append(params, parameter{name, field.Type, optional})
	}
	return params
}

// schema keeps the order of the fields, which is the order models write them in.
func (params parameters) schema() json.RawMessage {
	var properties, required []string
	for _, p := range params {
		properties = append(properties, fmt.Sprintf(`%q:%s`, p.name, schemaOf(p.kind)))
		if !p.optional {
			required = append(required, strconv.Quote(p.name))
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
}

func schemaOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return `{"type":"array","items":` + schemaOf(t.Elem()) + `}`
	case reflect.Struct:
		return string(fieldsOf(t).schema())
	}
	return fmt.Sprintf(`{"type":%q}`, map[reflect.Kind]string{reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean"}[t.Kind()])
}

// decode fills the struct target. An unknown argument is an
// error: to ignore one such as "append" would do what was not asked.
func (params parameters) decode(arguments string, target reflect.Value) error {
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(arguments), "{}")), &given) != nil {
		return errors.New("the arguments are not one valid JSON object")
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(params, func(p parameter) bool { return p.name == name }) {
			return fmt.Errorf("there is no argument %q", textsize.Clip(name, 40))
		}
	}
	for i, p := range params {
		value, present := given[p.name]
		if !present && !p.optional {
			return errors.New(p.name + " is missing")
		}
		if present {
			if err := set(target.Field(i), value); err != nil {
				return fmt.Errorf("%s %w", p.name, err)
			}
		}
	}
	return nil
}

func set(field reflect.Value, value json.RawMessage) error {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return set(field.Elem(), value)
	case reflect.Struct:
		return fieldsOf(field.Type()).decode(string(value), field)
	case reflect.Bool:
		truth, err := strconv.ParseBool(cmp.Or(strings.Trim(string(value), `"`), "false"))
		if err != nil {
			return errors.New("must be true or false")
		}
		field.SetBool(truth)
		return nil
	case reflect.Slice:
		return setList(field, value)
	case reflect.String:
		if value[0] == '-' || '0' <= value[0] && value[0] <= '9' { // an id or an issue's number comes unquoted
			field.SetString(string(value))
		} else if json.Unmarshal(value, field.Addr().Interface()) != nil {
			return errors.New("must be a string")
		}
		return nil
	}
	// Small models quote their numbers, and fill unused ones with "".
	digits := strings.TrimSuffix(strings.Trim(string(value), `"`), ".0")
	n, err := strconv.ParseInt(cmp.Or(digits, "0"), 10, 32)
	if err != nil {
		return errors.New("must be a whole number")
	}
	field.SetInt(n)
	return nil
}

func setList(field reflect.Value, value json.RawMessage) error {
	// Small models quote their lists, or write them as lines.
	var text string
	if json.Unmarshal(value, &text) == nil {
		value = []byte(cmp.Or(text, "[]"))
		if lines, ok := field.Addr().Interface().(*[]string); ok && !strings.HasPrefix(text, "[") {
			*lines = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '|' })
			return nil
		}
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		return errors.New("must be a list")
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := set(field.Index(i), item); err != nil {
			return fmt.Errorf("is a list, and in item %d: %w", i+1, err)
		}
	}
	return nil
}

func (params parameters) String() string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
		if p.optional {
			names[i] += "?"
		}
	}
	return strings.Join(names, ", ")
}
