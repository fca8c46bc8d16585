package config

import (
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
			if value = ""; closed {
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

// DotenvKeys names those of variables that a .env of the project sets, each with its file.
func (s *Settings) DotenvKeys(variables ...string) (sources []string) {
	for _, folder := range s.folders {
		path := filepath.Join(folder, ".env")
		content, _ := readText(path) // Key tells of one that cannot be read
		found := parseDotenv(string(content))
		for _, variable := range variables {
			if found[variable] != "" {
				sources = append(sources, variable+" in "+path)
			}
		}
	}
	return sources
}
