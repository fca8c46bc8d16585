package config

import (
	"maps"
	"slices"
	"strings"
)

// Report is the settings in a form that is safe to show.
type Report struct {
	UserFile string             `json:"user_file"`
	Project  ProjectReport      `json:"project"`
	Values   []Value            `json:"settings"`
	Unused   []Value            `json:"unused,omitempty"` // set, but not in force beside the others
	Profiles map[string]Profile `json:"profiles"`
	Servers  []Value            `json:"mcp_servers,omitempty"` // the user's; the project's need trust
	Logins   []string           `json:"logins"`                // the providers with a key in the login file
	Problems []string           `json:"problems"`
}

// ProjectReport is a project, and all that trust in it covers.
type ProjectReport struct {
	Project
	Trust Trust         `json:"trust"`
	Files []CoveredFile `json:"files,omitempty"`
}

// Report hides what may be a secret in a value.
func (s *Settings) Report() Report {
	r := Report{
		UserFile: s.UserFile, Project: ProjectReport{s.Project, s.Project.Trust(), s.Project.Files()},
		Values: redactAll(s.List()), Unused: redactAll(s.unused), Profiles: map[string]Profile{}, Problems: []string{},
	}
	r.Project.NeedsTrust = redactAll(slices.Concat(s.Project.NeedsTrust, showServers(s.Project.sharedServers())))
	for _, server := range s.servers { // arguments may hold secrets in any form
		r.Servers = append(r.Servers, newValue(server.Name, redactWords(server.Command)+redactAddress(server.URL), UserFile, server.Source))
	}
	for name, p := range s.Profiles {
		p.BaseURL = redactAddress(p.BaseURL)
		r.Profiles[name] = p
	}
	r.Logins = append([]string{}, slices.Sorted(maps.Keys(s.logins()))...)
	for _, problem := range s.Problems {
		r.Problems = append(r.Problems, problem.Error())
	}
	return r
}

const hidden = "***"

func redactAll(values []Value) []Value {
	values = slices.Clone(values)
	for i, v := range values {
		if strings.HasSuffix(v.Key, "_url") {
			values[i].Text = redactAddress(v.Text)
		} else {
			values[i].Text = redactWords(v.Text)
		}
		values[i].typed = nil
	}
	return values
}

// redactAddress hides the user, the password and the query. It does not parse,
// as an address that is malformed holds the same secrets.
func redactAddress(address string) string {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	scheme += "://"
	if !hasScheme {
		scheme, rest = "", address
	}
	query := strings.IndexAny(rest, "?#")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && query >= 0 && query < at {
		return scheme + hidden
	} else if query >= 0 {
		rest = rest[:query+1] + hidden
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		rest = hidden + rest[at:]
	}
	return scheme + rest
}

// redactWords hides secrets in a command line. A word with shell syntax in it
// stays whole, so that nothing that would run is hidden from someone who is
// deciding whether to trust it.
func redactWords(line string) string {
	words := strings.Split(line, " ")
	for i, word := range words {
		name, _, assigns := strings.Cut(word, "=")
		isSecret := func(part string) bool { return strings.Contains(strings.ToLower(name), part) }
		switch {
		case strings.ContainsAny(word, "$`;|&<>(\n\t"):
		case assigns && slices.ContainsFunc([]string{"key", "token", "secret", "pass"}, isSecret):
			words[i] = name + "=" + hidden
		case strings.Contains(word, "://"):
			words[i] = redactAddress(word)
		}
	}
	return strings.Join(words, " ")
}
