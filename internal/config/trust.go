package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
)

const (
	trustFile = "trust.json"
	// noSettings stands for the checksum of a file that does not exist.
	noSettings = "none"
)

// Project is the folder whose own settings apply, and how far they do.
type Project struct {
	Dir  string `json:"dir"`
	File string `json:"file,omitempty"` // empty if it has no settings
	// Guarded is what in File needs trust. It is in force only if the project is Trusted.
	Guarded []Value `json:"needs_trust,omitempty"`
	// Ignored reports that Guarded was left out.
	Ignored bool `json:"-"`

	sum     string
	home    string
	folders []string
	servers []Server // of File
}

// Trust is the user's word on a project.
type Trust string

// The states of trust.
const (
	Untrusted Trust = "untrusted"
	Trusted   Trust = "trusted"
	Lapsed    Trust = "lapsed" // something that trust covers has changed since it was trusted
)

// readProject returns what may be used of the nearest project file. It needs
// the user's values in place, to tell what would loosen them.
func (s *Settings) readProject(quick bool) file {
	var f file
	s.Project = Project{Dir: s.folders[0], home: s.home, folders: s.folders}
	for _, folder := range slices.Backward(s.folders) {
		path := filepath.Join(folder, ".lode", "config.toml")
		// ~/.lode is not to be read again as the settings of a project in ~.
		if _, err := os.Lstat(path); err == nil && !disk.SameFile(s.home, filepath.Dir(path)) {
			f, s.Project.Dir, s.Project.File = readFile(path, ProjectFile), folder, path
			break
		}
	}
	s.Project.sum = cmp.Or(f.sum, noSettings)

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
	for _, server := range f.servers {
		s.Project.servers = append(s.Project.servers, server.in(s.Project.Dir))
	}
	s.Project.Guarded = append(s.Project.Guarded, showServers(f.servers)...)
	if p := &s.Project; p.Guarded != nil {
		p.Ignored = p.settingsTrust(p.trusted()) != Trusted || !quick && p.Trust() != Trusted
	}
	if s.Project.Ignored {
		f.values, f.profiles = harmless, nil
	}
	return f
}

// Trust says whether all that the project holds is as the user trusted it. It
// reads the project's skills and the like, unless the answer is plain without.
func (p *Project) Trust() Trust {
	sums := p.trusted()
	trust := p.settingsTrust(sums)
	if trust == Trusted && slices.ContainsFunc(p.survey(sums), func(h Holding) bool { return h.Changed }) {
		return Lapsed
	}
	return trust
}

func (p *Project) settingsTrust(sums map[string]string) Trust {
	switch sums[p.Dir] {
	case "":
		return Untrusted
	case p.sum:
		return Trusted
	}
	return Lapsed
}

// trusted gives checksums: of a project's settings by its folder, and of a Holding by its path.
func (p *Project) trusted() map[string]string {
	if p.home == "" {
		return nil
	}
	sums, _ := store(filepath.Join(p.home, trustFile)).read() // a damaged file trusts nothing, and Grant says why
	return sums
}

// Holdings lists what trust covers beside the settings.
func (p *Project) Holdings() []Holding {
	return slices.DeleteFunc(p.survey(p.trusted()), func(h Holding) bool { return h.sum == "" })
}

// Covered names all that needs trust: settings by their keys, and holdings by their paths in the project.
func (p *Project) Covered() (names []string) {
	for _, v := range p.Guarded {
		names = append(names, v.Key)
	}
	for _, holding := range p.Holdings() {
		names = append(names, strings.TrimPrefix(holding.Path, p.Dir+string(filepath.Separator)))
	}
	return names
}

// Advice says why the project's files are ignored, and what to do about it.
func (p *Project) Advice() string {
	if p.settingsTrust(p.trusted()) == Untrusted {
		return adviceUntrusted
	}
	return adviceLapsed
}

const (
	adviceUntrusted = "the project is not trusted; read it, then run `lode trust`"
	adviceLapsed    = "it has changed since you trusted it; `lode config` shows what, and `lode trust` accepts it"
)

// AsksForTrust reports whether a notice ends in a project's [Project.Advice].
func AsksForTrust(notice string) bool {
	return strings.HasSuffix(notice, adviceUntrusted) || strings.HasSuffix(notice, adviceLapsed)
}

// Grant trusts the project for as long as its settings are those that were
// loaded, and its holdings are as they are now.
func (p *Project) Grant() error {
	sums := map[string]string{p.Dir: p.sum}
	for _, h := range p.survey(nil) {
		if h.Problem != "" {
			return fmt.Errorf("%s: %s", h.Path, h.Problem)
		}
		sums[h.Path] = h.sum
	}
	_, err := record(sums)
	return err
}

// Revoke takes trust away, and reports whether there was any.
func (p *Project) Revoke() (bool, error) {
	sums := map[string]string{p.Dir: ""}
	for _, path := range p.paths() {
		sums[path] = ""
	}
	return record(sums)
}

func record(sums map[string]string) (had bool, err error) {
	file, err := homeStore(trustFile)
	if err != nil {
		return false, err
	}
	return file.setAll(sums)
}
