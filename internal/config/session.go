package config

import (
	"encoding/json"
	"net/url"
	"slices"
)

// Session is what a session stored of the settings that it ran with.
type Session struct {
	Model, Thinking string
	Kept            map[string]string // as [Values.Kept] wrote it
}

// Kept returns the settings that a session stores, in the journal's format: by the name of
// each flag, a string as it is and any other value as JSON. It holds no credentials.
func (v Values) Kept() map[string]string {
	v.BaseURL = withoutCredentials(v.BaseURL)
	kept := map[string]string{}
	for _, s := range v.Table() {
		if !s.kept && !slices.Contains(modelKeys, s.Key) || s.field().IsZero() {
			continue
		}
		text, isString := s.Get().(string)
		if !isString {
			encoded, _ := json.Marshal(s.Field) // it is a number, a boolean or a list of strings
			text = string(encoded)
		}
		if text != s.notKept {
			kept[FlagName(s.Key)] = text
		}
	}
	return kept
}

// modelKeys are kept too, but are restored only together with the session's model.
var modelKeys = []string{"base_url", "window"}

// Resume lays the settings of a session over v, except for those that are given now.
func (v Values) Resume(saved Session, given Overrides) Values {
	stored := func(key string) string {
		if text := saved.Kept[FlagName(key)]; text != v.Lookup(key).notKept { // so that an edited journal grants nothing
			return text
		}
		return ""
	}
	restore := func(s Setting) {
		if given.Has(s.Key) {
			return
		}
		s.set(nil)
		if field, isString := s.Field.(*string); isString {
			*field = stored(s.Key)
		} else {
			_ = json.Unmarshal([]byte(stored(s.Key)), s.Field) // one that was not set stays zero
		}
	}
	for _, s := range v.Table() {
		if s.kept && stored(s.Key)+stored(s.keptWith) != "" && !given.Has(s.yieldsTo) {
			restore(s)
		}
	}
	if !given.Has("thinking") {
		v.Thinking = saved.Thinking
	}
	if given.Has("model") && v.Model != saved.Model {
		return v
	}
	v.Model = saved.Model
	restore(v.Lookup("window"))
	if withoutCredentials(v.BaseURL) != stored("base_url") { // or else it is the same address, with its credentials
		restore(v.Lookup("base_url"))
	}
	return v
}

func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}
