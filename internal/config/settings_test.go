package config

import (
	"reflect"
	"testing"
)

func TestEachFieldHasOneSoundRow(t *testing.T) {
	var v Values
	fields := map[any]bool{}
	for _, s := range v.Table() {
		fields[s.Field] = true
		if s.Default != nil && reflect.TypeOf(s.Default) != s.field().Type() {
			t.Errorf("the default of %s is a %T", s.Key, s.Default)
		}
		for _, other := range []string{s.keptWith, s.yieldsTo} {
			if v.Lookup(other).Key != other {
				t.Errorf("%s names %s, which is no setting", s.Key, other)
			}
		}
	}
	if want := reflect.TypeOf(v).NumField(); len(fields) != want || len(v.Table()) != want {
		t.Errorf("%d rows cover %d of %d fields", len(v.Table()), len(fields), want)
	}
}

func TestEachLayerLiesOverTheOneBefore(t *testing.T) {
	file := []Value{newValue("max_turns", 1, UserFile, ""), newValue("window", 1, UserFile, ""), newValue("max_tokens", 1, UserFile, "")}
	environment, problems := environmentLayer(func(name string) string {
		return map[string]string{"LODE_WINDOW": "2", "LODE_MAX_TOKENS": "2", "LODE_YES": "true"}[name]
	})
	r := Resolve(file, environment, Overrides{"max_tokens": 3}.layer())
	if problems != nil || r.MaxIterations != 4 || r.MaxTurns != 1 || r.Window != 2 || r.MaxTokens != 3 || r.Yes {
		t.Errorf("got %+v, %v", r.Values, problems)
	}
}
