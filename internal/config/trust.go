package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	trustFile = "trust.json"
	// noSettings stands for the checksum of a file that does not exist.
	noSettings = "none"
)

// Project is the folder whose own settings apply, and how far they do.
type Project struct {
	Dir   string `json:"dir"`
	File  string `json:"file,omitempty"` // empty if it has no settings
	Trust Trust  `json:"trust"`
	// Guarded is what in File needs trust. It is in force only if the project is Trusted.
	Guarded []Value `json:"needs_trust,omitempty"`

	sum string
}

// Trust is the user's word on a project.
type Trust string

// The states of trust.
const (
	Untrusted Trust = "untrusted"
	Trusted   Trust = "trusted"
	Lapsed    Trust = "lapsed" // its settings have changed since it was trusted
)

// readProject returns what may be used of the nearest project file. It needs
// the user's values in place, to tell what would loosen them.
func (s *Settings) readProject() file {
	var f file
	s.Project = Project{Dir: s.folders[0], Trust: Untrusted}
	for _, folder := range slices.Backward(s.folders) {
		path := filepath.Join(folder, ".lode", "config.toml")
		if _, err := os.Lstat(path); err == nil && !s.isHome(filepath.Dir(path)) {
			f, s.Project.Dir, s.Project.File = readFile(path, ProjectFile), folder, path
			break
		}
	}
	s.Project.sum = cmp.Or(f.sum, noSettings)
	s.Project.Trust = s.trust()

	var harmless []Value
	for _, v := range f.values {
		if k, _ := keyNamed(v.Key); k.harmless(v.Text, cmp.Or(s.values[v.Key].Text, k.standard)) {
			harmless = append(harmless, v)
		} else {
			s.Project.Guarded = append(s.Project.Guarded, v)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.profiles)) {
		p := f.profiles[name]
		s.Project.Guarded = append(s.Project.Guarded, Value{"profiles." + name + ".base_url", p.BaseURL, ProjectFile, p.Source})
		if p.KeyVariable != "" {
			s.Project.Guarded = append(s.Project.Guarded, Value{"profiles." + name + ".key_variable", p.KeyVariable, ProjectFile, p.Source})
		}
	}
	if s.Project.Trust != Trusted {
		f.values, f.profiles = harmless, nil
	}
	return f
}

// isHome keeps ~/.lode from being read again as the settings of a project in ~.
func (s *Settings) isHome(dir string) bool {
	home, err := os.Stat(s.home)
	if err != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && os.SameFile(home, info)
}

func (s *Settings) trust() Trust {
	if s.home == "" {
		return Untrusted
	}
	sums, _ := store(filepath.Join(s.home, trustFile)).read() // a damaged file trusts nothing, and Grant says why
	switch sums[s.Project.Dir] {
	case "":
		return Untrusted
	case s.Project.sum:
		return Trusted
	}
	return Lapsed
}

// Grant trusts the project for as long as its settings are those that were loaded.
func (p *Project) Grant() error {
	_, err := p.record(p.sum, Trusted)
	return err
}

// Revoke takes trust away, and reports whether there was any.
func (p *Project) Revoke() (bool, error) { return p.record("", Untrusted) }

func (p *Project) record(sum string, trust Trust) (had bool, err error) {
	file, err := homeStore(trustFile)
	if err != nil {
		return false, err
	}
	if had, err = file.set(p.Dir, sum); err == nil {
		p.Trust = trust
	}
	return had, err
}
