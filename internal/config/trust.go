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

// Project is the folder whose own settings apply, with those of them that need trust.
type Project struct {
	Dir  string `json:"dir"`
	File string `json:"file,omitempty"` // empty if it has no settings
	// NeedsTrust is what in File needs trust. It is in force only if the project is Trusted.
	NeedsTrust []Value `json:"needs_trust,omitempty"`
	// Ignored reports that NeedsTrust was left out.
	Ignored bool `json:"-"`

	sum     string
	home    string
	folders []string
	servers []Server // of File
}

// Trust is whether the user has trusted a project as it is now.
type Trust string

// The states of trust.
const (
	Untrusted Trust = "untrusted"
	Trusted   Trust = "trusted"
	Lapsed    Trust = "lapsed" // something that trust covers has changed since it was trusted
)

// readProject returns what may be used of the nearest project file. It needs
// the user's values, to tell what would loosen them.
func (s *Settings) readProject(user []Value, quick bool) file {
	var f file
	s.Project = Project{Dir: s.folders[0], home: s.home, folders: s.folders}
	for _, folder := range slices.Backward(s.folders) {
		path := filepath.Join(folder, ".lode", "config.toml")
		// ~/.lode is not to be read again as the settings of a project in ~.
		if _, err := os.Lstat(path); err != nil || disk.SameFile(s.home, filepath.Dir(path)) {
			continue
		}
		if s.Project.File == "" {
			f, s.Project.Dir, s.Project.File = readFile(path, ProjectFile), folder, path
		} else {
			f.inheritDenials(readFile(path, ProjectFile))
		}
	}
	s.Project.sum = cmp.Or(f.sum, noSettings)

	var current Values
	for _, v := range user {
		current.Lookup(v.Key).set(v.typed)
	}
	var harmless []Value
	for _, v := range f.values {
		if setting := current.Lookup(v.Key); setting.safe != nil && setting.safe(v.typed, setting.Get()) {
			harmless = append(harmless, v)
		} else {
			s.Project.NeedsTrust = append(s.Project.NeedsTrust, v)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.profiles)) {
		p := f.profiles[name]
		s.Project.NeedsTrust = append(s.Project.NeedsTrust, newValue("profiles."+name+".base_url", p.BaseURL, ProjectFile, p.Source))
		if p.KeyVariable != "" {
			s.Project.NeedsTrust = append(s.Project.NeedsTrust, newValue("profiles."+name+".key_variable", p.KeyVariable, ProjectFile, p.Source))
		}
	}
	for _, server := range f.servers {
		s.Project.servers = append(s.Project.servers, server.in(s.Project.Dir))
	}
	s.Project.NeedsTrust = append(s.Project.NeedsTrust, showServers(f.servers)...)
	if p := &s.Project; p.NeedsTrust != nil {
		p.Ignored = p.settingsTrust(p.trusted()) != Trusted || !quick && p.Trust() != Trusted
	}
	if s.Project.Ignored {
		f.values, f.profiles = harmless, nil
	}
	return f
}

// Trust says whether all that the project holds is as the user trusted it. It
// reads the project's skills and the like, unless its settings already decide the answer.
func (p *Project) Trust() Trust {
	sums := p.trusted()
	trust := p.settingsTrust(sums)
	if trust == Trusted && slices.ContainsFunc(p.checksums(sums), func(h CoveredFile) bool { return h.Changed }) {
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

// trusted gives checksums: of a project's settings by its folder, and of a CoveredFile by its path.
func (p *Project) trusted() map[string]string {
	if p.home == "" {
		return nil
	}
	sums, _ := store(filepath.Join(p.home, trustFile)).read() // a damaged file trusts nothing, and Grant says why
	return sums
}

// Files lists what trust covers beside the settings.
func (p *Project) Files() []CoveredFile {
	return slices.DeleteFunc(p.checksums(p.trusted()), func(h CoveredFile) bool { return h.sum == "" })
}

// Covered names all that needs trust: settings by their keys, and files by their paths in the project.
func (p *Project) Covered() (names []string) {
	for _, v := range p.NeedsTrust {
		names = append(names, v.Key)
	}
	for _, file := range p.Files() {
		names = append(names, strings.TrimPrefix(file.Path, p.Dir+string(filepath.Separator)))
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
// loaded, and its files are as they are now.
func (p *Project) Grant() error {
	sums := map[string]string{p.Dir: p.sum}
	for _, h := range p.checksums(nil) {
		if h.Problem != "" {
			return fmt.Errorf("%s: %s", h.Path, h.Problem)
		}
		sums[h.Path] = h.sum
	}
	_, _, err := update(trustFile, sums)
	return err
}

// Revoke takes trust away, and reports whether there was any.
func (p *Project) Revoke() (bool, error) {
	sums := map[string]string{p.Dir: ""}
	for _, path := range p.paths() {
		sums[path] = ""
	}
	_, had, err := update(trustFile, sums)
	return had, err
}
