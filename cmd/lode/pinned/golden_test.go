package pinned

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"
)

// mayGrow ends the name of a section whose lines may gain fields.
const mayGrow = " (may gain fields)"

// A record is a golden in the making. What varies between runs is replaced as it is added.
type record struct {
	sections []txtar.File
	steps    int
	aliases  [][2]string     // what varies, and its name
	shown    map[string]bool // the long JSON values that the record already has
	requests []request
	// keepTimes is for what is read from stored data, whose times do not vary.
	keepTimes bool
}

func (r *record) alias(text, name string) { r.aliases = append(r.aliases, [2]string{text, name}) }

// number gives an id the next alias of its kind, unless it has one.
func (r *record) number(id, kind string) {
	count := 1
	for _, alias := range r.aliases {
		if alias[0] == id {
			return
		}
		if strings.HasPrefix(alias[1], kind) {
			count++
		}
	}
	r.alias(id, fmt.Sprint(kind, count))
}

func (r *record) expand(text string) string {
	for _, alias := range slices.Backward(r.aliases) {
		text = strings.ReplaceAll(text, alias[1], alias[0])
	}
	return text
}

var varying = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC)?`), "$$TIME"},
	{regexp.MustCompile(`"(ms|pid|seconds)": ?[\d.e-]+`), `"$1":0`},
	{regexp.MustCompile(`"seal": ?"\w+"`), `"seal":"$$SEAL"`}, // it covers the server's port
}

func (r *record) normalise(text string) string {
	for _, alias := range r.aliases {
		text = strings.ReplaceAll(text, alias[0], alias[1])
	}
	if r.keepTimes {
		return text
	}
	for _, v := range varying {
		text = v.pattern.ReplaceAllString(text, v.with)
	}
	return text
}

// step begins the sections of one action.
func (r *record) step(title, text string) {
	r.steps++
	r.add(strings.TrimSpace(fmt.Sprintf("%.300s", r.normalise(title))), cmp.Or(text, "\n"))
}

func (r *record) add(name, text string) {
	if text == "" {
		return
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n(no newline)\n"
	}
	name = fmt.Sprintf("%d: %s", r.steps, r.normalise(name))
	r.sections = append(r.sections, txtar.File{Name: name, Data: []byte(r.normalise(text))})
}

// addJSON adds JSON values, one a line. A long part that the record already has is given by its hash.
func (r *record) addJSON(name, text string) {
	if r.shown == nil {
		r.shown = map[string]bool{}
	}
	r.add(name, jsonLines(r.normalise(text), r.shown))
}

// addStored adds a JSON file to whose lines a later release may add fields.
func (r *record) addStored(name, text string) { r.add(name+mayGrow, jsonLines(r.normalise(text), nil)) }

func jsonLines(text string, shown map[string]bool) string {
	var lines strings.Builder
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return lines.String()
		}
		if err != nil {
			return "not JSON: " + text
		}
		lines.WriteString(encode(abridge("", value, shown)) + "\n")
	}
}

func hash(text string) string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(text))) }

// abridge puts hashes in the place of what is long or repeated. The prompts golden has the usual prompt and tools.
func abridge(key string, value any, shown map[string]bool) any {
	whole := encode(value)
	switch {
	case len(whole) < 150:
		return value
	case key == "system" || key == "tools" || key == "body":
		return "#" + hash(whole)
	case key != "" && shown[whole]:
		return "as above #" + hash(whole)
	case shown != nil:
		shown[whole] = true
	}
	switch v := value.(type) {
	case string:
		if runes := []rune(v); len(runes) > 1200 {
			return fmt.Sprintf("%s …#%s… %s", string(runes[:300]), hash(v), string(runes[len(runes)-200:]))
		}
	case []any:
		for i := range v {
			v[i] = abridge("item", v[i], shown)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			v[name] = abridge(name, v[name], shown)
		}
	}
	return value
}

// encode writes JSON with its fields sorted, after the few that say what an object is.
func encode(value any) string {
	var parts []string
	switch v := value.(type) {
	case float64:
		return fmt.Sprintf("%.12g", v) // the last digits of a cost depend on the order of its sum
	case []any:
		for _, item := range v {
			parts = append(parts, encode(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		last := []string{"name", "parent", "id", "seq", "role", "kind", "sessionUpdate", "type"}
		names := slices.SortedFunc(maps.Keys(v), func(a, b string) int {
			return cmp.Or(slices.Index(last, b)-slices.Index(last, a), strings.Compare(a, b))
		})
		for _, name := range names {
			parts = append(parts, encode(name)+":"+encode(v[name]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the tests encode only plain values
	return strings.TrimSpace(text.String())
}

// decode gives nil for what is not JSON.
func decode(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}

// field follows a path of names through objects, and gives the zero value where it ends.
func field[T any](value any, path ...string) T {
	for _, name := range path {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	found, _ := value.(T)
	return found
}

// dropNewFields removes from got the fields, at any depth, that want lacks.
func dropNewFields(got, want any) {
	switch g := got.(type) {
	case []any:
		w := field[[]any](want)
		for i := range min(len(g), len(w)) {
			dropNewFields(g[i], w[i])
		}
	case map[string]any:
		for name := range g {
			if wanted, ok := field[map[string]any](want)[name]; ok {
				dropNewFields(g[name], wanted)
			} else {
				delete(g, name)
			}
		}
	}
}

func withoutNewFields(got, want string) string {
	lines, wanted := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(lines), len(wanted)) - 1 {
		value := decode(lines[i])
		dropNewFields(value, decode(wanted[i]))
		if encode(value) == wanted[i] {
			lines[i] = wanted[i]
		}
	}
	return strings.Join(lines, "\n")
}

// compare checks the record against the golden of that name.
func (s *scene) compare(name string) {
	s.Helper()
	path := filepath.Join(testdata, name+".txtar")
	if *update {
		s.save(path, s.sections)
		return
	}
	golden, err := txtar.ParseFile(path)
	s.check(err)
	got, want := map[string]string{}, map[string]string{}
	var names []string
	for _, section := range golden.Files {
		want[section.Name] += string(section.Data)
		names = append(names, section.Name)
	}
	for _, section := range s.sections {
		got[section.Name] += string(section.Data)
		if want[section.Name] == "" {
			names = append(names, section.Name)
		}
	}
	var diffs []string
	for _, name := range names {
		if strings.HasSuffix(name, mayGrow) {
			got[name] = withoutNewFields(got[name], want[name])
		}
		if got[name] != want[name] {
			diffs = append(diffs, shortDiff(name, want[name], got[name]))
		}
	}
	if diffs == nil {
		return
	}
	kept := filepath.Join(s.ArtifactDir(), "got.txtar")
	s.save(kept, s.sections)
	s.Errorf("%d sections differ from %s (-artifacts keeps all the output):\n%s",
		len(diffs), path, strings.Join(diffs[:min(len(diffs), 4)], "\n"))
}

func (s *scene) save(path string, files []txtar.File) {
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, txtar.Format(&txtar.Archive{Files: files}), 0o644))
}

// shortDiff is the start of a unified diff. A long line is cut to the place where it leaves its counterpart.
func shortDiff(name, want, got string) string {
	const maxLines, width = 16, 500
	diff, _ := udiff.ToUnified("want "+name, "got", want, udiff.Lines(want, got), 1) // the edits are its own
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	var out strings.Builder
	for _, line := range lines[:min(len(lines), maxLines)] {
		same := 0
		for _, other := range lines {
			if len(line) > width && other != "" && other[0] != line[0] {
				same = max(same, commonPrefix([]byte(line[1:]), []byte(other[1:])))
			}
		}
		if same > width/2 {
			line = line[:60] + " … " + line[same-100:]
		}
		fmt.Fprintf(&out, "%.*s\n", width, line)
	}
	if len(lines) > maxLines {
		fmt.Fprintf(&out, "and %d more lines\n", len(lines)-maxLines)
	}
	return out.String()
}

func commonPrefix[T comparable](a, b []T) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// unpack writes the files of an archive into the scene.
func (s *scene) unpack(name string) {
	archive, err := txtar.ParseFile(filepath.Join(testdata, name))
	s.check(err)
	for i, file := range archive.Files {
		s.write(file.Name, s.expand(string(file.Data)))
		modified := time.Unix(1e9+int64(i), 0) // which orders the list of sessions
		s.check(os.Chtimes(s.path(file.Name), modified, modified))
	}
}

// keepStored saves the stored files as they are, but for the scene's folder and server. It never replaces an
// archive, whose worth is that an old release wrote it.
func (s *scene) keepStored(name string) {
	path := filepath.Join(testdata, "stored", name+".txtar")
	if _, err := os.Stat(path); err == nil || !*update {
		return
	}
	var files []txtar.File
	for _, name := range s.stored() {
		text := strings.ReplaceAll(s.read(name), s.work, "$WORK")
		if !strings.Contains(text, `"seal"`) { // which another address would break
			text = strings.ReplaceAll(text, s.expand("$SERVER"), "$SERVER")
		}
		files = append(files, txtar.File{Name: name, Data: []byte(text)})
	}
	s.save(path, files)
}
