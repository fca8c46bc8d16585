package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Server says how to reach an MCP server: by Command or at URL.
type Server struct {
	Name    string
	Source  string // where it is defined, for the user to see
	Command string
	Args    []string
	Env     map[string]string // beside the few variables that every program needs
	Dir     string            // where the command runs; by default the project's folder
	URL     string
	Headers map[string]string

	StartTimeout, Timeout time.Duration // zero for the defaults; Timeout is for one call

	// These are set by [Settings.Servers]. With any of the first three, it is not to be started.
	Disabled  bool
	Untrusted bool
	Problem   string
	Secrets   []string // what variables have put into the fields above
}

// Servers lists the MCP servers by name, with their variables expanded: the
// user's, then over them those of each .mcp.json and of the project's settings.
// One that lacks trust hides none, and comes after one of the same name.
func (s *Settings) Servers() []Server {
	if s == nil {
		return nil
	}
	project := slices.Concat(s.Project.sharedServers(), s.Project.servers)
	trusted := project != nil && s.Project.Trust() == Trusted
	var all []Server
	for i, server := range slices.Concat(s.servers, project) {
		server.Untrusted = i >= len(s.servers) && !trusted
		all = slices.DeleteFunc(all, func(other Server) bool { return other.Name == server.Name && other.Untrusted == server.Untrusted })
		if !server.Untrusted && !server.Disabled && server.Problem == "" {
			server.expand()
		}
		all = append(all, server)
	}
	slices.SortStableFunc(all, func(a, b Server) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// sharedServers reads the .mcp.json files. Other programs read them too, so
// unknown keys are passed over, and a fault stops nothing but its server.
func (p *Project) sharedServers() (all []Server) {
	for _, path := range p.serverFiles() {
		var content struct {
			Servers map[string]map[string]any `json:"mcpServers"`
		}
		text, err := readText(path)
		if isAbsent(err) {
			continue
		} else if err == nil {
			err = json.Unmarshal(text, &content)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				err = fmt.Errorf("not valid JSON, at line %d", 1+strings.Count(string(text[:syntax.Offset]), "\n"))
			} else if err != nil || content.Servers == nil {
				err = errors.New(`it must have the form {"mcpServers": {"NAME": {"command": ...}}}`)
			}
		}
		if err != nil {
			all = append(all, Server{Name: serversFile, Source: path, Problem: err.Error()})
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(content.Servers)) {
			server, fields := Server{Name: name, Source: path}, content.Servers[name]
			delete(fields, "timeout") // programs differ on its unit
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				if _, err := server.set(key, fields[key]); err != nil && fields[key] != nil {
					server.Problem = fmt.Sprintf("%s must be %s", key, err)
				}
			}
			server.Problem = cmp.Or(server.Problem, server.lack())
			all = append(all, server.in(filepath.Dir(path)))
		}
	}
	return all
}

func (f *file) readServers(value any) {
	f.eachKey([]string{"mcp"}, value, func(path []string, name string, value any) {
		server, faults := Server{Name: name, Source: f.source(path...)}, len(f.problems)
		f.eachKey(path, value, func(path []string, key string, value any) {
			if known, err := server.set(key, value); !known {
				f.unknown(path...)
			} else if err != nil {
				f.fault(path, "%s must be %s", strings.Join(path, "."), err)
			}
		})
		switch lack := server.lack(); {
		case len(f.problems) > faults:
		case lack != "":
			f.fault(path, "the server %q: %s", name, lack)
		default:
			f.servers = append(f.servers, server)
		}
	})
}

// in has a server of a project run in the folder that defines it.
func (s Server) in(folder string) Server {
	if !filepath.IsAbs(s.Dir) && !strings.HasPrefix(s.Dir, "${") {
		s.Dir = filepath.Join(folder, s.Dir)
	}
	return s
}

// expand replaces ${NAME} and ${NAME:-default}. What it puts in is not expanded again.
func (s *Server) expand() {
	expand := func(text string) (out string) {
		for {
			before, after, opens := strings.Cut(text, "${")
			inside, rest, closes := strings.Cut(after, "}")
			if !opens || !closes {
				return out + text
			}
			name, standard, hasDefault := strings.Cut(inside, ":-")
			value, isSet := os.LookupEnv(name)
			if !isSet && !hasDefault {
				s.Problem = fmt.Sprintf("it needs the variable %s: set it, or write ${%[1]s:-default}", name)
			}
			s.Secrets = append(s.Secrets, value)
			out, text = out+before+cmp.Or(value, standard), rest
		}
	}
	s.Command, s.Dir, s.URL = expand(s.Command), expand(s.Dir), expand(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			table[name] = expand(table[name])
		}
	}
}
