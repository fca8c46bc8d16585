package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// maskStart begins [Mask], and the masks of a [Masker], which go on with a tag: [redacted:5f0c2a9e].
const maskStart = "[redacted"

// Masker hides secrets in text that leaves the machine, and leaves ordinary code as it is. It goes by a value's
// shape, by the name that it is assigned to, and by the values that it has learned. It is safe for concurrent use.
// A nil Masker hides nothing.
type Masker struct {
	watch func(learn func(path, text string))

	mu        sync.Mutex
	key       string
	watched   time.Time
	known     known
	variables map[string]bool
	masked    map[string]string // values, by their masks
	given     map[string]bool   // the masks of values that were given for use
}

// NewMasker knows the given keys, and the values of environment variables that are named like secrets. It calls
// watch, which may be nil, before it works, to learn of the secret files that are new or have changed.
func NewMasker(watch func(learn func(path, text string)), keys ...string) *Masker {
	m := &Masker{watch: watch, key: rand.Text(), variables: map[string]bool{}, masked: map[string]string{}, given: map[string]bool{}}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if mayNameSecret(name) && roleOf(name) >= keyRole && len(value) >= 8 && !isStandIn(value) && value[0] != '/' {
			m.known.add(strings.TrimSpace(value))
		}
	}
	for _, key := range keys {
		if strings.ContainsAny(key, digits) || !isExample(key) { // a .env may still have what its template had
			m.known.add(key)
		}
	}
	return m
}

// SetKey gives a value the same mask as in any other Masker with that key. Whoever reads the masks must not know
// the key, or they could try out passwords against a tag.
func (m *Masker) SetKey(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.key = key
}

// Learn has the secrets of a file hidden from now on, wherever they appear.
func (m *Masker) Learn(path, text string) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.learn(path, text)
	}
}

func (m *Masker) learn(path, text string) {
	s, settings := scanner{inSecretFile: IsFile(path)}, map[string]bool{}
	for line := range strings.Lines(text) {
		for a := range assignments(line, func(string) bool { return s.inSecretFile }) {
			if a.inSecretFile() == "" {
				settings[a.value] = settings[a.value] || roleOf(a.name) == settingRole
			} else if a.isVariable() {
				m.variables[a.name] = true
			}
		}
	}
	if whole := strings.TrimSpace(text); s.inSecretFile && !strings.ContainsAny(whole, " \t=:#{[") && !isStandIn(whole) {
		m.known.add(whole) // the file is the secret
	}
	for _, at := range s.scan(text) {
		// A password such as postgres, or one that is also the database's name, is a word of the project's code too.
		value := text[at.start:at.end]
		common := isExample(value) && !strings.ContainsAny(value, digits) &&
			(len(value) <= 8 || containsAny(strings.ToLower(value), []string{"test", "your", "change", "example", "dev"}))
		if !common && (!settings[value] || isOpaque(value)) {
			for _, spelling := range spellings(value) {
				m.known.add(spelling)
			}
		}
	}
}

// Mask puts a mask in the place of each secret. Equal values get equal masks, which [Masker.Restore] can take back.
func (m *Masker) Mask(text string) string { return m.mask(text, false) }

// MaskGiven is Mask for values that are given in order to be used, as in the user's own words. Restore puts those anywhere.
func (m *Masker) MaskGiven(text string) string { return m.mask(text, true) }

func (m *Masker) mask(text string, given bool) string {
	if m == nil || text == "" {
		return text
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refresh(0)
	found := (&scanner{variables: m.variables}).scan(text)
	for _, at := range found {
		if value := text[at.start:at.end]; isOpaque(value) { // a test may print it next, without its name
			m.known.add(value)
		}
	}
	return replace(text, m.known.find(text, found), func(value string) string {
		mask := m.maskOf(value)
		m.given[mask] = m.given[mask] || given
		return mask
	})
}

func (m *Masker) maskOf(value string) string {
	tag := hmac.New(sha256.New, []byte(m.key))
	tag.Write([]byte(value))
	mask := fmt.Sprintf("%s:%.4x]", maskStart, tag.Sum(nil))
	m.masked[mask] = strings.Clone(value)
	return mask
}

// Blank overwrites each secret with as many asterisks, so that offsets into text stay true.
// It is for many texts in a row, and looks for new secret files once a second.
func (m *Masker) Blank(text string) string {
	if m == nil {
		return text
	}
	found := new(scanner).scan(text)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refresh(time.Second)
	return replace(text, m.known.find(text, found), func(value string) string { return strings.Repeat("*", len(value)) })
}

func (m *Masker) refresh(age time.Duration) {
	if m.watch != nil && time.Since(m.watched) >= age {
		m.watch(m.learn)
		m.watched = time.Now()
	}
}

// replace takes secrets that overlap as one.
func replace(text string, found []span, with func(value string) string) string {
	if found == nil {
		return text
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i := 0; i < len(found); {
		start, end := found[i].start, found[i].end
		for i++; i < len(found) && found[i].start < end; i++ {
			end = max(end, found[i].end)
		}
		out.WriteString(text[done:start])
		out.WriteString(with(text[start:end]))
		done = end
	}
	return out.String() + text[done:]
}

// Restore puts the values back into text that is meant for a file which now reads home. A mask may stand for a value
// that home has, or that was given. stray is the first that does neither, and then text is of no use.
func (m *Masker) Restore(text, home string) (restored, stray string) {
	return m.restore(text, home, func(value string) string { return value })
}

// RestoreJSON is Restore for masks within JSON's strings, and no file.
func (m *Masker) RestoreJSON(text string) (restored, stray string) {
	return m.restore(text, "", func(value string) string {
		quoted, _ := json.Marshal(value) // it is a string
		return string(quoted[1 : len(quoted)-1])
	})
}

func (m *Masker) restore(text, home string, spell func(value string) string) (restored, stray string) {
	if m == nil || !strings.Contains(text, maskStart) {
		return text, ""
	}
	m.Mask(home) // its masks may have been given out by an earlier process
	m.mu.Lock()
	defer m.mu.Unlock()
	restored = patterns().mask.ReplaceAllStringFunc(text, func(mask string) string {
		value, ok := m.masked[mask]
		switch {
		case ok && (m.given[mask] || strings.Contains(home, value)):
			m.known.add(value) // in its new place it may lack the name that it was found by
			return spell(value)
		case !strings.Contains(home, mask):
			stray = cmp.Or(stray, mask)
		}
		return mask
	})
	return restored, stray
}

// HasMask reports whether something was taken out of text, by a [Finder] or a [Masker].
func HasMask(text string) bool { return strings.Contains(text, maskStart) }
