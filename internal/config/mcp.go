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
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/internal/term"
)

// Server says how to reach an MCP server: by Command or at URL.
type Server struct {
	Name    string
	Source  string // where it is defined, for the user to see
	Given   bool   // by an editor or a program, and not by the settings
	Command string
	Args    []string
	Env     map[string]string // beside the few variables that every program needs
	Dir     string            // where the command runs; by default the project's folder
	URL     string
	Headers map[string]string
	OAuth   OAuth

	StartTimeout, Timeout time.Duration // zero for the defaults; Timeout is for one call

	// These are set by [Settings.Servers]. With any of the first three, it is not to be started.
	Disabled  bool
	Untrusted bool
	Problem   string
	Secrets   []string // what variables have put into the fields above
}

// OAuth is what signing in to a server needs beyond what the server itself tells. All of it is optional.
type OAuth struct {
	ClientID, ClientSecret string
	CallbackPort           int
	Scopes                 []string
}

// Servers lists the MCP servers by name, with their variables expanded: the
// user's, then over them those of each .mcp.json and of the project's settings.
// An untrusted server replaces none of the user's, and is listed after one of the same name.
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
			if oauth, ok := fields["oauth"].(map[string]any); ok {
				maps.DeleteFunc(oauth, func(key string, _ any) bool { return new(OAuth).set(map[string]any{key: "0"}) != nil })
			}
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				if _, err := server.set(key, fields[key]); err != nil && fields[key] != nil {
					server.Problem = fmt.Sprintf("%s must be %s", key, err)
				}
			}
			server.Problem = cmp.Or(server.Problem, server.missing())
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
		switch missing := server.missing(); {
		case len(f.problems) > faults:
		case missing != "":
			f.fault(path, "the server %q: %s", name, missing)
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
			name, fallback, hasDefault := strings.Cut(inside, ":-")
			value, isSet := os.LookupEnv(name)
			if !isSet && !hasDefault {
				s.Problem = fmt.Sprintf("it needs the variable %s: set it, or write ${%[1]s:-default}", name)
			}
			s.Secrets = append(s.Secrets, value)
			out, text = out+before+cmp.Or(value, fallback), rest
		}
	}
	s.Command, s.Dir, s.URL = expand(s.Command), expand(s.Dir), expand(s.URL)
	s.OAuth.ClientID, s.OAuth.ClientSecret = expand(s.OAuth.ClientID), expand(s.OAuth.ClientSecret)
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
	case "oauth":
		err = s.OAuth.set(value)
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

// set also takes the keys as Claude Code spells them.
func (o *OAuth) set(value any) error {
	table, ok := value.(map[string]any)
	for key, value := range table {
		written, valid := scalar(value)
		switch key {
		case "client_id", "clientId":
			o.ClientID = written
		case "client_secret", "clientSecret":
			o.ClientSecret = written
		case "callback_port", "callbackPort":
			port, err := strconv.ParseUint(written, 10, 16)
			o.CallbackPort, valid = int(port), err == nil
		case "scopes":
			o.Scopes = strings.Fields(written)
			if list, err := texts(value); err == nil {
				o.Scopes, valid = list, true
			}
		default:
			valid = false
		}
		ok = ok && valid
	}
	if !ok {
		return errors.New("a table with any of client_id, client_secret, callback_port (up to 65535) and scopes")
	}
	return nil
}

// missing says what a definition still needs, if anything.
func (s *Server) missing() string {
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
		word = redactWords(word)
		if word == "" || strings.ContainsAny(word, " \t\n") {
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
	secret := func(name, value string) {
		if !strings.Contains(value, "${") {
			value = hidden
		}
		words = append(words, "("+name+": "+value+")")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		secret(name, s.Headers[name])
	}
	if s.OAuth.ClientID != "" {
		words = append(words, "(client_id: "+s.OAuth.ClientID+")")
	}
	if s.OAuth.ClientSecret != "" {
		secret("client_secret", s.OAuth.ClientSecret)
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
