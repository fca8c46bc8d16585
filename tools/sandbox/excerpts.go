package sandbox

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html/charset"

	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/secret"
)

var userInURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^\s/<"]+@`) })

// excerpt is a tool's settings file without its credentials. It also gives the cache that the file names, if any.
func excerpt(path string, content []byte) (text, cache string) {
	content = userInURL().ReplaceAll(content, []byte("$1"))
	if filepath.Base(path) != "settings.xml" {
		return secret.Finder{}.Redact(string(content)), ""
	}
	text, cache = mavenExcerpt(content)
	home := filepath.Dir(filepath.Dir(path))
	return text, strings.NewReplacer("${user.home}", home, "${env.HOME}", home).Replace(strings.TrimSpace(cache))
}

// mavenExcerpt keeps the repositories. Maven trusts a cached artifact only while it knows the one that it came from.
func mavenExcerpt(content []byte) (text, cache string) {
	type repository struct {
		ID       string `xml:"id"`
		URL      string `xml:"url"`
		MirrorOf string `xml:"mirrorOf,omitempty"`
	}
	var settings struct {
		XMLName         xml.Name     `xml:"settings"`
		LocalRepository string       `xml:"localRepository,omitempty"`
		Offline         bool         `xml:"offline"`
		Mirrors         []repository `xml:"mirrors>mirror"`
		Profiles        []struct {
			ID           string       `xml:"id"`
			Active       bool         `xml:"activation>activeByDefault"`
			Repositories []repository `xml:"repositories>repository"`
			Plugins      []repository `xml:"pluginRepositories>pluginRepository"`
		} `xml:"profiles>profile"`
		Active []string `xml:"activeProfiles>activeProfile"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = charset.NewReaderLabel
	_ = decoder.Decode(&settings)    // of a broken file, what came before the fault is kept
	kept, _ := xml.Marshal(settings) // the type allows no error
	return string(kept) + "\n", settings.LocalRepository
}

// gitSections say who the user is and how git treats files. The others lead to servers, keys and other programs' logins.
const gitSections = "user author committer core init safe filter diff merge pull rebase apply branch log status submodule alias"

// gitExcerpts gives the text for each file of the user's git settings, and the other files that this text names.
func gitExcerpts(ctx context.Context, project string, homes []string) (excerpts map[string]string, files []string) {
	// Unlike --global, this reads both of the user's files, and what they include for this project.
	out, _ := git.Output(ctx, project, "config", "--list", "--show-scope", "--null") // without git, nothing needs them
	var text strings.Builder
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, valued := strings.Cut(fields[1], "\n")
		section, name, _ := strings.Cut(key, ".")
		if fields[0] != "global" || !slices.Contains(strings.Fields(gitSections), section) || holdsSecret(name, value) {
			continue
		}
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			section, name = fmt.Sprintf(`%s "%s"`, section, quoted(name[:dot])), name[dot+1:]
		}
		if !valued {
			value = "true"
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, name, quoted(value))
		if slices.Contains([]string{"core.excludesfile", "core.attributesfile", "core.hookspath", "init.templatedir"}, key) {
			if below, ok := strings.CutPrefix(value, "~/"); ok {
				value = filepath.Join(os.Getenv("HOME"), below)
			}
			files = append(files, value)
		}
	}

	excerpts = map[string]string{}
	for _, file := range [][2]string{{"GIT_CONFIG_GLOBAL", ""}, {"HOME", ".gitconfig"}, {"XDG_CONFIG_HOME", "git/config"}} {
		for _, dir := range valuesOf(file[0], homes) {
			excerpts[filepath.Join(dir, file[1])] = text.String()
		}
	}
	return excerpts, files
}
