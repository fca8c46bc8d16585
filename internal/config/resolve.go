package config

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// Layer is where a value came from. A greater one wins.
type Layer int

// The layers.
const (
	Default Layer = iota
	UserFile
	ProjectFile
	Environment
	Flag
)

// MarshalText names the layer.
func (l Layer) MarshalText() ([]byte, error) {
	return []byte([...]string{"default", "user", "project", "environment", "flag"}[l]), nil
}

// Value is what one layer says of one setting.
type Value struct {
	Key    string `json:"key"`
	Text   string `json:"value"` // for showing only
	Layer  Layer  `json:"layer"`
	Source string `json:"source"` // file:line, a variable, a flag, or "default"

	typed any
}

func newValue(key string, typed any, layer Layer, source string) Value {
	return Value{key, format(typed), layer, source, typed}
}

// Overrides are the settings that flags or a program's options give, by key. Each has the type of its field.
type Overrides map[string]any

// Has reports whether key is given.
func (o Overrides) Has(key string) bool { return o[key] != nil }

func (o Overrides) layer() (values []Value) {
	for key, typed := range o {
		values = append(values, newValue(key, typed, Flag, "--"+FlagName(key)))
	}
	return values
}

// Overrides gives the fields of v that are not zero.
func (v Values) Overrides() Overrides {
	given := Overrides{}
	for _, s := range v.Table() {
		if !s.field().IsZero() {
			given[s.Key] = s.Get()
		}
	}
	return given
}

// Only zeroes the settings that a command has no use for, so that they neither affect it nor enter its session.
func (v Values) Only(uses func(key string) bool) Values {
	for _, s := range v.Table() {
		if !uses(s.Key) {
			s.set(nil)
		}
	}
	return v
}

func (s Setting) field() reflect.Value { return reflect.ValueOf(s.Field).Elem() }

// Get returns the value of the field.
func (s Setting) Get() any { return s.field().Interface() }

// Text is the value of the field, written as its flag takes it. A limit that is not set is empty.
func (s Setting) Text() string { return format(s.Get()) }

// set takes nil for the zero value.
func (s Setting) set(typed any) {
	if typed == nil {
		s.field().SetZero()
	} else {
		s.field().Set(reflect.ValueOf(typed))
	}
}

// environmentLayer reads the LODE_* variable of each setting.
func environmentLayer(getenv func(string) string) (values []Value, problems []Problem) {
	for _, s := range new(Values).Table() {
		variable := "LODE_" + strings.ToUpper(s.Key)
		given := strings.TrimSpace(getenv(variable))
		if given == "" || s.flagOnly {
			continue
		}
		if typed, err := s.parse(given); err != nil {
			problems = append(problems, Problem{s.Key, variable, fmt.Sprintf("%s must be %s", s.Key, err)})
		} else {
			values = append(values, newValue(s.Key, typed, Environment, variable))
		}
	}
	return values, problems
}

// Resolved is the settings in force, and where each came from.
type Resolved struct {
	Values

	winners map[string]Value // by key; none for a default
	unused  []Value          // set, but in conflict with a winner
	rules   []Value          // each layer's allow and deny
}

// Resolve lays each of layers over the one before, and all of them over the defaults. It reads nothing else.
// The settings of a resumed session come on top through [Values.Resume].
func Resolve(layers ...[]Value) Resolved {
	r := Resolved{winners: map[string]Value{}}
	for _, layer := range layers {
		for _, v := range layer {
			if r.Lookup(v.Key).rules {
				r.rules = append(r.rules, v)
				v = gathered(r.winners[v.Key], v)
			}
			r.winners[v.Key] = v
		}
	}
	for _, layer := range layers {
		r.dropStrayEndpoints(layer)
	}
	r.settleConflicts()
	for _, s := range r.Table() {
		if v, isSet := r.winners[s.Key]; isSet {
			s.set(v.typed)
		} else {
			s.set(s.Default)
		}
	}
	r.deriveWeb()
	return r
}

// LayerOf says where the value of key came from.
func (r Resolved) LayerOf(key string) Layer { return r.winners[key].Layer }

// List has a Value for each setting that a file can hold. It may hold secrets.
func (r Resolved) List() (values []Value) {
	for _, s := range r.Table() {
		v := r.winners[s.Key]
		if v.Text == "" {
			v = Value{Key: s.Key, Text: cmp.Or(s.Text(), format(s.Default), s.implied), Source: "default"}
		}
		if !s.flagOnly {
			values = append(values, v)
		}
	}
	return values
}

// dropStrayEndpoints ties what a file says beside a model or an embedder to
// that provider. Otherwise choosing another would send its key to the file's endpoint.
func (r *Resolved) dropStrayEndpoints(layer []Value) {
	companions := map[string][]string{"model": {"base_url", "window"}, "embedder": {"embedder_url"}}
	for _, v := range layer {
		if v.Layer > ProjectFile || v.Text == "" || ProviderOf(v.Text) == ProviderOf(r.winners[v.Key].Text) {
			continue
		}
		for _, key := range companions[v.Key] {
			if r.LayerOf(key) == v.Layer {
				r.drop(key)
			}
		}
	}
}

// ProviderOf is the part of a model's name before its first colon.
func ProviderOf(model string) string {
	provider, _, _ := strings.Cut(model, ":")
	return provider
}

// settleConflicts keeps, of two settings that cannot both hold, the one from
// the higher layer. A conflict between two flags is the command's to report.
func (r *Resolved) settleConflicts() {
	if r.winners["yes"].typed == true {
		r.drop("permission")
	}
	if r.winners["no_tools"].typed == true {
		r.drop("tools")
		r.drop("exclude_tools")
	}
	tools, excluded := r.winners["tools"], r.winners["exclude_tools"]
	if names, isSet := excluded.typed.([]string); isSet && tools.Layer == Flag && excluded.Layer < Flag {
		r.winners[excluded.Key] = newValue(excluded.Key, Without(names, words(tools.Text)...), excluded.Layer, excluded.Source)
	}
	if r.winners["no_test"].typed == true {
		r.keepHigher("no_test", "test_command")
	}
	if method := r.winners["rerank"].Text; method != "" && method != "cross-encoder" {
		r.keepHigher("rerank", "rerank_url")
	}
	if sandbox := r.winners["sandbox"].Text; sandbox != "docker" && sandbox != "podman" {
		r.drop("image")
	}
}

// keepHigher drops second, unless it comes from a higher layer than first.
func (r *Resolved) keepHigher(first, second string) {
	if v := r.winners[second]; v.Text != "" && v.Layer > r.LayerOf(first) {
		r.drop(first)
	} else {
		r.drop(second)
	}
}

func (r *Resolved) drop(key string) {
	if v, isSet := r.winners[key]; isSet && v.Layer != Flag {
		r.unused = append(r.unused, v)
		delete(r.winners, key)
	}
}

// deriveWeb supplies the defaults that depend on other settings: an address for
// SearXNG chooses that service, and a model that can search can also fetch.
func (r *Resolved) deriveWeb() {
	if r.WebSearch == "off" {
		r.WebSearch = ""
	} else if r.WebSearch == "" && r.SearxngURL != "" {
		r.WebSearch = "searxng"
	}
	if r.LayerOf("web_fetch") == Default {
		r.WebFetch = r.WebSearch != ""
	}
	r.WebAllow = words(format(r.WebAllow)) // a flag does not split at spaces
}
