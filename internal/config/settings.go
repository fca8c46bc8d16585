// Package config gathers lode's settings from their layers: the user's file,
// the project's file, LODE_* variables and flags, each above the one before.
// It also keeps which projects are trusted, and finds providers' keys.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lode/lode/internal/git"
)

// Settings are the layers, merged. The zero value has no files.
type Settings struct {
	Profiles map[string]Profile
	UserFile string // empty if there is no home folder
	Project  Project
	// Problems are what was left out as malformed.
	Problems []Problem
	// Notify is told when a file of keys cannot be used. It may be nil.
	Notify func(string)

	home    string
	folders []string // from the repository's top down to the working folder
	servers []Server // the user's
	values  map[string]Value
	unused  []Value  // set, but in conflict with one of values
	said    sync.Map // what Notify has been told
}

// Value is a setting, written as its flag takes it.
type Value struct {
	Key    string `json:"key"`
	Text   string `json:"value"`
	Layer  Layer  `json:"layer"`
	Source string `json:"source"` // file:line, a variable, a flag, or "default"
}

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

// Problem is a fault in a file or a variable.
type Problem struct {
	Key     string // empty unless the fault is in the value of one setting
	Source  string
	Message string
}

func (p Problem) Error() string { return p.Source + ": " + p.Message }

// FlagName is the name of the flag for a key.
func FlagName(key string) string { return strings.ReplaceAll(key, "_", "-") }

// Home is the folder for the user's data. It need not exist.
func Home() (string, error) {
	if dir := os.Getenv("LODE_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep lode's data in: set LODE_HOME")
	}
	return filepath.Join(home, ".lode"), nil
}

// Load merges the layers for work in dir. flags has the value of each flag
// that the user gave, by the flag's name. It writes nothing.
func Load(dir string, flags map[string]string) *Settings { return load(dir, flags, false) }

// LoadForSearch is Load without a look at the project's skills and the like:
// its settings hold if their own file is as it was trusted.
func LoadForSearch(dir string, flags map[string]string) *Settings { return load(dir, flags, true) }

func load(dir string, flags map[string]string, quick bool) *Settings {
	s := &Settings{Profiles: map[string]Profile{}, folders: Folders(dir), values: map[string]Value{}}
	var user file
	if s.home, _ = Home(); s.home != "" { // searching needs no home
		s.UserFile = filepath.Join(s.home, "config.toml")
		user = readFile(s.UserFile, UserFile)
		s.take(user)
		s.servers = user.servers
	}
	project := s.readProject(quick)
	s.take(project)
	s.takeEnvironment()
	for _, k := range keys {
		if text, given := flags[FlagName(k.name)]; given {
			s.values[k.name] = Value{k.name, text, Flag, "--" + FlagName(k.name)}
		}
	}
	s.dropStrayEndpoints(user, project)
	s.settleConflicts(flags)
	return s
}

func (s *Settings) take(f file) {
	for _, v := range f.values {
		s.values[v.Key] = v
	}
	maps.Copy(s.Profiles, f.profiles)
	s.Problems = append(s.Problems, f.problems...)
}

func (s *Settings) takeEnvironment() {
	for _, k := range keys {
		variable := "LODE_" + strings.ToUpper(k.name)
		given := strings.TrimSpace(os.Getenv(variable))
		if given == "" {
			continue
		}
		if text, err := k.kind(given); err != nil {
			s.Problems = append(s.Problems, Problem{k.name, variable, fmt.Sprintf("%s must be %s", k.name, err)})
		} else {
			s.values[k.name] = Value{k.name, text, Environment, variable}
		}
	}
}

// Values lists every setting, with its default if no layer gives it. It may hold secrets.
func (s *Settings) Values() []Value {
	derived := map[string]string{"web_search": s.WebSearch(), "web_fetch": strconv.FormatBool(s.WebFetch())}
	values := make([]Value, len(keys))
	for i, k := range keys {
		if values[i] = s.values[k.name]; values[i].Text == "" {
			values[i] = Value{k.name, cmp.Or(derived[k.name], k.standard), Default, "default"}
		}
	}
	return values
}

// Folders lists those from the top of the repository that holds dir down to
// dir, with links resolved. Outside a repository it lists dir alone.
func Folders(dir string) []string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	folders := []string{dir}
	for top := git.Top(dir); top != "" && folders[0] != top; {
		folders = slices.Insert(folders, 0, filepath.Dir(folders[0]))
	}
	return folders
}

// Text is the value of a setting as its flag takes it, or empty if no layer gives it.
func (s *Settings) Text(key string) string { return s.values[key].Text }

func (s *Settings) warn(message string) {
	if _, said := s.said.LoadOrStore(message, true); !said && s.Notify != nil {
		s.Notify(message)
	}
}
