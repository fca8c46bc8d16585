package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// parseDotenv reads NAME=VALUE lines, with or without export, quotes and
// comments. The file is written for another program, so what is not understood
// is passed over. That includes a value that would need expanding.
func parseDotenv(content string) map[string]string {
	values := map[string]string{}
	for content != "" {
		line, rest, _ := strings.Cut(content, "\n")
		name, value, assigns := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !assigns || strings.HasPrefix(name, "#") {
			content = rest
			continue
		}
		expands := !strings.HasPrefix(value, "'")
		if value != "" && (value[0] == '"' || value[0] == '\'') {
			// A quoted value may run over several lines, none of which assigns anything.
			quoted, after, closed := strings.Cut(content[strings.Index(content, value[:1])+1:], value[:1])
			value = ""
			if closed {
				value = quoted
				_, rest, _ = strings.Cut(after, "\n")
			}
		} else if words := strings.Fields(value); len(words) > 0 && (words[0][0] == '#' || len(words) > 1 && words[1][0] == '#') {
			value, _, _ = strings.Cut(words[0], "#")
		}
		if expands && strings.ContainsAny(value, "$`") {
			value = ""
		}
		values[strings.TrimSpace(strings.TrimPrefix(name, "export "))] = value
		content = rest
	}
	return values
}

// dotenvKey is the value of a variable in a .env file.
type dotenvKey struct{ value, source string }

// dotenvKeys finds variables in the .env of folder. What cannot be read has none.
func dotenvKeys(folder string, variables []string) (keys []dotenvKey, err error) {
	path := filepath.Join(folder, ".env")
	content, err := readText(path)
	if isAbsent(err) || errors.Is(err, errNotRegular) { // a virtualenv is often named .env
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("no keys are read from %s: %w", path, err)
	}
	found := parseDotenv(string(content))
	for _, variable := range variables {
		if found[variable] != "" {
			keys = append(keys, dotenvKey{found[variable], variable + " in " + path})
		}
	}
	return keys, nil
}

// DotenvKeys names those of variables that a .env of the project sets, each with its file.
func (s *Settings) DotenvKeys(variables ...string) (sources []string) {
	for _, folder := range s.folders {
		keys, _ := dotenvKeys(folder, variables) // Key reports a file that cannot be read
		for _, key := range keys {
			sources = append(sources, key.source)
		}
	}
	return sources
}
