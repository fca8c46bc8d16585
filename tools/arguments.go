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
	err = parametersOf[A]().decode(tool, arguments, &args)
	return args, err
}

// parameters describes a struct of strings, ints, bools and lists of strings. A field tagged omitempty
// is optional.
type parameters []parameter

type parameter struct {
	name     string
	kind     reflect.Kind
	optional bool
}

func parametersOf[A any]() parameters {
	var params parameters
	for field := range reflect.TypeFor[A]().Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		params = append(params, parameter{name, field.Type.Kind(), optional})
	}
	return params
}

// schema keeps the order of the fields, which is the order models write them in.
func (params parameters) schema() json.RawMessage {
	var properties, required []string
	for _, p := range params {
		kind := map[reflect.Kind]string{reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean"}[p.kind]
		if p.kind == reflect.Slice {
			properties = append(properties, fmt.Sprintf(`%q:{"type":"array","items":{"type":"string"}}`, p.name))
		} else {
			properties = append(properties, fmt.Sprintf(`%q:{"type":%q}`, p.name, kind))
		}
		if !p.optional {
			required = append(required, strconv.Quote(p.name))
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
}

// decode fills the struct that target points to. An unknown argument is an
// error: to ignore one such as "append" would do what was not asked.
func (params parameters) decode(tool, arguments string, target any) error {
	refuse := func(problem string) error {
		return fmt.Errorf("%s. Call it as %s{%s}", problem, tool, params)
	}
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(arguments), "{}")), &given) != nil {
		return refuse("the arguments are not one valid JSON object")
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(params, func(p parameter) bool { return p.name == name }) {
			return refuse(fmt.Sprintf("there is no argument %q", textsize.Clip(name, 40)))
		}
	}
	for i, p := range params {
		value, present := given[p.name]
		if !present && !p.optional {
			return refuse(p.name + " is missing")
		}
		if present {
			if err := p.set(reflect.ValueOf(target).Elem().Field(i), value); err != nil {
				return refuse(p.name + " " + err.Error())
			}
		}
	}
	return nil
}

func (p parameter) set(field reflect.Value, value json.RawMessage) error {
	switch p.kind {
	case reflect.Bool:
		truth, err := strconv.ParseBool(cmp.Or(strings.Trim(string(value), `"`), "false"))
		if err != nil {
			return errors.New("must be true or false")
		}
		field.SetBool(truth)
		return nil
	case reflect.Slice:
		// Small models quote their lists, or write them as lines.
		var text string
		if json.Unmarshal(value, &text) == nil {
			value = []byte(text)
			if !strings.HasPrefix(text, "[") {
				field.Set(reflect.ValueOf(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '|' })))
				return nil
			}
		}
		if json.Unmarshal(value, field.Addr().Interface()) != nil {
			return errors.New("must be a list of strings")
		}
		return nil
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
