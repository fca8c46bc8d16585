package config

import (
	"slices"
	"strings"
)

// dropStrayEndpoints ties what a file says beside a model or an embedder to
// that provider. Otherwise choosing another would send its key to the file's endpoint.
func (s *Settings) dropStrayEndpoints(files ...file) {
	companions := map[string][]string{"model": {"base_url", "window"}, "embedder": {"embedder_url"}}
	for _, f := range files {
		for _, v := range f.values {
			for _, name := range companions[v.Key] {
				if s.values[name].Layer == v.Layer && v.Text != "" && providerOf(v.Text) != providerOf(s.values[v.Key].Text) {
					s.drop(name)
				}
			}
		}
	}
}

func providerOf(model string) string {
	provider, _, _ := strings.Cut(model, ":")
	return provider
}

// settleConflicts keeps, of two settings that cannot both hold, the one from
// the higher layer. A conflict between two flags is the command's to report.
func (s *Settings) settleConflicts(flags map[string]string) {
	if flags["yes"] == "true" {
		s.drop("permission")
	}
	if flags["no-tools"] == "true" {
		s.drop("tools")
		s.drop("exclude_tools")
	}
	if tools, excluded := s.values["tools"], s.values["exclude_tools"]; tools.Layer == Flag && excluded.Layer < Flag {
		excluded.Text = strings.Join(slices.DeleteFunc(items(excluded.Text), func(name string) bool { return within(name, tools.Text) }), ",")
		s.values["exclude_tools"] = excluded
	}
	if s.values["no_test"].Text == "true" {
		s.keepHigher("no_test", "test_command")
	}
	if method := s.values["rerank"].Text; method != "" && method != "cross-encoder" {
		s.keepHigher("rerank", "rerank_url")
	}
	if sandbox := s.values["sandbox"].Text; sandbox != "docker" && sandbox != "podman" {
		s.drop("image")
	}
}

// keepHigher drops second, unless it comes from a higher layer than first.
func (s *Settings) keepHigher(first, second string) {
	if v := s.values[second]; v.Text != "" && v.Layer > s.values[first].Layer {
		s.drop(first)
	} else {
		s.drop(second)
	}
}

func (s *Settings) drop(name string) {
	if v, isSet := s.values[name]; isSet && v.Layer != Flag {
		s.unused = append(s.unused, v)
		delete(s.values, name)
	}
}
