package config

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/lode/lode/internal/term"
)

func (s *Server) set(key string, value any) (known bool, err error) {
	switch key {
	case "command":
		s.Command, err = text(value)
	case "args":
		s.Args, err = texts(value)
	case "env":
		s.Env, err = textTable(value)
	case "cwd":
		s.Dir, err = text(value)
	case "url":
		s.URL, err = text(value)
	case "headers":
		s.Headers, err = textTable(value)
	case "type":
		if _, err = oneOf("stdio", "http", "streamable-http", "streamableHttp")(value); err != nil {
			err = errors.New(`"stdio" or "http"; for an "sse" server, use its streamable HTTP address, often /mcp`)
		}
	case "disabled":
		s.Disabled, err = boolean(value)
	case "timeout":
		s.Timeout, err = ParseDuration(value)
	case "start_timeout":
		s.StartTimeout, err = ParseDuration(value)
	default:
		return false, nil
	}
	return true, err
}

func (s *Server) lack() string {
	if (s.Command == "") == (s.URL == "") && !s.Disabled {
		return "it needs either a command or a url"
	}
	return ""
}

func texts(value any) (all []string, err error) {
	elements, ok := value.([]any)
	for _, element := range elements {
		s, isScalar := scalar(element)
		all, ok = append(all, s), ok && isScalar
	}
	if !ok {
		return nil, errors.New(`a list of texts, such as ["a", "b"]`)
	}
	return all, nil
}

func textTable(value any) (map[string]string, error) {
	table, ok := value.(map[string]any)
	all := map[string]string{}
	for name, element := range table {
		s, isScalar := scalar(element)
		all[name], ok = s, ok && isScalar
	}
	if !ok {
		return nil, errors.New("a table of names and texts")
	}
	return all, nil
}

// scalar also takes a number or a truth value, as in PORT = 8080.
func scalar(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool, int64, float64:
		written, err := json.Marshal(value)
		return string(written), err == nil
	}
	return "", false
}

// shown is the definition as it was written, for someone who is deciding whether
// to trust it. A header's value shows only if it takes from a variable.
func (s *Server) shown() Value {
	var words []string
	quote := func(word string) string {
		if word = redactWords(word); word == "" || strings.ContainsAny(word, " \t\n") {
			return term.Quote(word)
		}
		return word
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		words = append(words, quote(name+"="+s.Env[name]))
	}
	switch {
	case s.Command != "":
		words = append(words, quote(s.Command))
	case strings.Contains(s.URL, "${"): // where a variable goes must show
		words = append(words, s.URL)
	case s.URL != "":
		words = append(words, redactAddress(s.URL))
	}
	for _, arg := range s.Args {
		words = append(words, quote(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		value := s.Headers[name]
		if !strings.Contains(value, "${") {
			value = hidden
		}
		words = append(words, "("+name+": "+value+")")
	}
	if s.Disabled {
		words = append(words, "(disabled)")
	} else if s.Problem != "" {
		words = append(words, "("+s.Problem+")")
	}
	return newValue("mcp."+s.Name, strings.Join(words, " "), ProjectFile, s.Source)
}

func showServers(servers []Server) (values []Value) {
	for _, server := range servers {
		values = append(values, server.shown())
	}
	return values
}
