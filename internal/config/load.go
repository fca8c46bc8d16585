// Package config declares lode's settings, and resolves them from their layers: the user's file,
// the project's file, LODE_* variables and flags, each above the one before.
// It also keeps which projects are trusted, and finds providers' keys.
package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/git"
)

// ErrBadSetting is wrapped by errors about a value that the user gave.
var ErrBadSetting = errors.New("bad setting")

// Settings is all that is configured for work in one folder. The zero value has no files and no defaults.
type Settings struct {
	Resolved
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
	said    sync.Map // what Notify has been told
}

// Load reads the files and the environment for work in dir, and resolves them under overrides. It writes nothing.
func Load(dir string, overrides Overrides) *Settings { return load(dir, overrides, false) }

// LoadForSearch is a quicker Load that does not read the project's skills and the like:
// its settings apply if their own file is unchanged since it was trusted.
func LoadForSearch(dir string, overrides Overrides) *Settings { return load(dir, overrides, true) }

func load(dir string, overrides Overrides, quick bool) *Settings {
	s := &Settings{Profiles: map[string]Profile{}, folders: Folders(dir)}
	s.home, _ = Home() // searching needs none
	var user file
	if s.home != "" {
		s.UserFile = filepath.Join(s.home, "config.toml")
		user = readFile(s.UserFile, UserFile)
	}
	project := s.readProject(user.values, quick)
	environment, problems := environmentLayer(os.Getenv)

	s.Resolved = Resolve(user.values, project.values, environment, overrides.layer())
	s.Problems, s.servers = slices.Concat(user.problems, project.problems, problems), user.servers
	maps.Copy(s.Profiles, user.profiles)
	maps.Copy(s.Profiles, project.profiles)
	return s
}

// Problem is a fault in a file or a variable.
type Problem struct {
	Key     string // empty unless the fault is in the value of one setting
	Source  string
	Message string
}

func (p Problem) Error() string { return p.Source + ": " + p.Message }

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

func (s *Settings) warn(message string) {
	if _, said := s.said.LoadOrStore(message, true); !said && s.Notify != nil {
		s.Notify(message)
	}
}

// Vet returns the faults that stop work which uses the given keys, and tells Notify
// which settings that work ignores. Work with a model is strict: it stops at any fault
// in a file, as a misspelt key may have been meant to restrain it. A search goes on.
func (s *Settings) Vet(uses func(key string) bool, strict bool) error {
	var faults []error
	for _, problem := range s.Problems {
		switch {
		case problem.Key != "" && (!uses(problem.Key) || s.LayerOf(problem.Key) == Flag):
		case problem.Key != "" || strict:
			faults = append(faults, problem)
		case uses("embedder"):
			s.warn(problem.Error())
		}
	}
	var ignored []string
	for _, v := range s.Project.NeedsTrust {
		if uses(v.Key) {
			ignored = append(ignored, v.Key)
		}
	}
	if faults == nil && ignored != nil && s.Project.Ignored {
		s.warn(fmt.Sprintf("ignored %s in %s: %s", strings.Join(ignored, ", "), s.Project.File, s.Project.Advice()))
	}
	return errors.Join(faults...)
}
