// Package skill reads skills and prompt templates. A skill is a folder with a
// SKILL.md, which the model loads through a tool when a task calls for it. A
// template is a Markdown file. The user runs either one as a /command.
//
// Its names may change in any release.
package skill

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/frontmatter"
)

const (
	maxName        = 64   // characters, as the convention has it
	maxDescription = 1024 // likewise; a longer one is cut
	maxEntries     = 2000 // of one folder
	maxDepth       = 3    // of folders below a folder of templates
)

//go:embed builtin
var builtin embed.FS

// Kind tells a skill from a template.
type Kind string

// The kinds.
const (
	Skill    Kind = "skill"
	Template Kind = "template"
)

// Folder holds skills or templates.
type Folder struct {
	Path   string
	Kind   Kind
	Source string // whose it is, such as "user"
	Within string // if set, no link may lead out of this folder
}

// Entry is a skill or a template.
type Entry struct {
	Name        string `json:"name"`
	Kind        Kind   `json:"kind"`
	Description string `json:"description"`
	Hint        string `json:"argument_hint,omitempty"`
	Source      string `json:"source"`
	Path        string `json:"path,omitempty"`   // of its file, unless it is built in
	Manual      bool   `json:"manual,omitempty"` // a skill of which the model is not told

	body string
}

// Summary is as much of the description as a menu has room for.
func (e Entry) Summary() string { return brief(e.Description, 80) }

// Problem is a file or a folder that was skipped.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Name   string `json:"-"` // the command that it would have been
}

func (p Problem) Error() string { return p.Path + " is skipped: " + p.Reason }

// Library is what a list of folders holds.
type Library struct {
	Entries  []Entry // in order of precedence
	Problems []Problem
}

// Load reads folders, and then the built-in skills. Of two of a kind with one
// name the first wins. A folder need not exist.
func Load(folders ...Folder) *Library {
	l := &Library{}
	for _, folder := range folders {
		l.scan(folder, folder.Path, "")
	}
	files, _ := fs.Glob(builtin, "builtin/*/SKILL.md") // the pattern is sound
	for _, file := range files {
		raw, _ := builtin.ReadFile(file) // it has just been listed
		doc, err := frontmatter.Parse(raw)
		if err := cmp.Or(err, l.add(Entry{Kind: Skill, Source: "built-in"}, doc)); err != nil {
			panic(err) // the files are part of the program
		}
	}
	return l
}

// scan reads dir, which is folder or lies in it. The names of its templates begin with prefix.
func (l *Library) scan(folder Folder, dir, prefix string) {
	children, err := os.ReadDir(dir)
	if len(children) > maxEntries {
		err = fmt.Errorf("it has more than %d entries", maxEntries)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			l.Problems = append(l.Problems, Problem{Path: dir, Reason: cmp.Or(errors.Unwrap(err), err).Error()})
		}
		return
	}
	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		switch stem, isMarkdown := strings.CutSuffix(child.Name(), ".md"); {
		case strings.HasPrefix(child.Name(), "."):
		case folder.Kind == Skill:
			file := filepath.Join(path, "SKILL.md")
			if _, err := os.Lstat(file); err == nil || errors.Is(err, fs.ErrPermission) {
				l.read(folder, file, child.Name())
			}
		case child.IsDir() && strings.Count(prefix, ":") < maxDepth:
			l.scan(folder, path, prefix+child.Name()+":")
		case isMarkdown && stem != "README":
			l.read(folder, path, prefix+stem)
		}
	}
}

func (l *Library) read(folder Folder, path, name string) {
	doc, err := frontmatter.Document{}, checkLinks(folder.Within, path)
	if err == nil {
		doc, err = frontmatter.Read(path)
	}
	if err == nil {
		err = l.add(Entry{Name: name, Kind: folder.Kind, Source: folder.Source, Path: path}, doc)
	}
	if err != nil {
		l.Problems = append(l.Problems, Problem{path, err.Error(), name})
	}
}

// checkLinks keeps a repository from using a link to put the user's other files into a request.
func checkLinks(within, path string) error {
	if within == "" {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	if !disk.Within(within, resolved) {
		return errors.New("it is a link that leaves the project")
	} else if filepath.Ext(resolved) != ".md" {
		return errors.New("it is a link to a file that is not Markdown")
	}
	return nil
}

func (l *Library) add(e Entry, doc frontmatter.Document) error {
	e.body, e.Hint = string(files.HideKeys([]byte(doc.Body))), brief(doc.Text("argument-hint"), 100)
	e.Description = brief(doc.Text("description"), maxDescription)
	if e.Kind == Skill {
		e.Manual = doc.Bool("disable-model-invocation")
		if name := doc.Text("name"); isName(name) {
			e.Name = name
		}
	} else if e.Description == "" {
		first, _, _ := strings.Cut(e.body, "\n")
		e.Description = brief(strings.TrimLeft(first, "# "), 100)
	}
	switch {
	case !isName(e.Name):
		return fmt.Errorf("rename it, with up to %d letters, digits, hyphens and underscores", maxName)
	case e.body == "":
		return errors.New("it has no instructions")
	case e.Description == "" && e.Kind == Skill:
		return errors.New(`its front matter needs a "description:" that says when to use it`)
	}
	if _, taken := l.find(e.Kind, e.Name); !taken {
		l.Entries = append(l.Entries, e)
	}
	return nil
}

func (l *Library) find(kind Kind, name string) (Entry, bool) {
	if i := slices.IndexFunc(l.Entries, func(e Entry) bool { return e.Kind == kind && strings.EqualFold(e.Name, name) }); i >= 0 {
		return l.Entries[i], true
	}
	return Entry{}, false
}

func isName(name string) bool {
	return name != "" && len([]rune(name)) <= maxName && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune("-_:.", r)
	})
}

// brief makes one line of text, of at most so many characters.
func brief(text string, size int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > size {
		runes = append(runes[:size-1], '…')
	}
	return string(runes)
}

const (
	maxExpansion = 4 << 20
	// commandTokens is what a /command brings of a skill. The model reads the rest through the tool.
	commandTokens = 2000
)

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\?\$(?:ARGUMENTS|[1-9])\b`) })
	// A quote counts only around a whole word, so that an apostrophe is none.
	argument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"(?:\s|$)|'([^']*)'(?:\s|$)|(\S+)`) })
)

// ParseCommand splits "/name arguments". A path such as /etc/hosts is no command.
func ParseCommand(text string) (name, arguments string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	return name, arguments, ok && isName(name)
}

// Command is what /name runs: a template, or else a skill.
func (l *Library) Command(name string) (Entry, bool) {
	if e, ok := l.find(Template, name); ok {
		return e, true
	}
	return l.find(Skill, name)
}

// Commands lists all that [Library.Command] finds, by name.
func (l *Library) Commands() []Entry {
	commands := slices.DeleteFunc(slices.Clone(l.Entries), func(e Entry) bool {
		winner, _ := l.Command(e.Name)
		return winner.Kind != e.Kind
	})
	slices.SortFunc(commands, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return commands
}

// Expand is the text with its arguments filled in. A skill takes only
// $ARGUMENTS, as $1 in a skill is most often part of a shell script.
func (e Entry) Expand(arguments string) (text string, err error) {
	text = e.body
	if e.Kind == Skill {
		if text, err = e.open("", 0, commandTokens); err != nil {
			return "", err
		}
	}
	return e.fill(text, arguments)
}

func (e Entry) fill(text, arguments string) (string, error) {
	if len(arguments)*len(placeholder().FindAllStringIndex(text, -1)) > maxExpansion {
		return "", errors.New("with these arguments it would pass the limit of 4 MB: put them in a file, and name that")
	}
	var words [9]string
	for i, match := range argument().FindAllStringSubmatch(arguments, len(words)) {
		words[i] = match[1] + match[2] + match[3]
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case e.Kind == Skill && !strings.HasSuffix(found, "$ARGUMENTS"):
			return found
		case found[0] == '\\':
			return found[1:]
		case found == "$ARGUMENTS":
			return arguments
		}
		return words[found[1]-'1']
	}), nil
}
