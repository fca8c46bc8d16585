package web

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/secret"
)

// keysTime is how long the keys are cached, as a stream asks for them many times a second.
const keysTime = time.Second

// keyMask hides the providers' keys in what goes to a page.
type keyMask struct {
	dirs func() []string // the folders whose settings may hold keys

	mu       sync.Mutex
	cached   []string // the longest first, as one may begin another
	readFrom []string
	readAt   time.Time
}

func (m *keyMask) keys() []string {
	dirs := slices.Compact(slices.Sorted(slices.Values(m.dirs())))
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.readAt) > keysTime || !slices.Equal(dirs, m.readFrom) {
		var keys []string
		for _, dir := range dirs {
			keys = append(keys, app.Keys(config.Load(dir, nil))...)
		}
		slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
		m.cached, m.readFrom, m.readAt = slices.Compact(keys), dirs, time.Now()
	}
	return m.cached
}

// hide is the last step of all that goes to a page. It finds only a whole key,
// so text that is to be cut must go through it before that too.
func (m *keyMask) hide(text string) string {
	for _, key := range m.keys() {
		text = hideKey(text, key)
	}
	return text
}

// hideKey also finds a key that syntax colouring has split with HTML tags, and keeps the tags.
func hideKey(text, key string) string {
	var hidden strings.Builder
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != key[0] {
			continue
		}
		if length, tags := matchAcrossTags(text[at:], key); length > 0 {
			hidden.WriteString(text[done:at] + secret.Mask + tags)
			done, at = at+length, at+length-1
		}
	}
	if done == 0 {
		return text
	}
	return hidden.String() + text[done:]
}

// maxTag is well above the length of a tag that colours code.
const maxTag = 100

// matchAcrossTags gives the length of the start of text that reads as key, or 0.
func matchAcrossTags(text, key string) (length int, tags string) {
	for key != "" && length < len(text) {
		rest := text[length:min(length+maxTag, len(text))]
		if rest[0] == key[0] {
			length, key = length+1, key[1:]
			continue
		}
		if rest[0] != '<' || !strings.Contains(rest, ">") {
			break
		}
		tag := rest[:strings.IndexByte(rest, '>')+1]
		length, tags = length+len(tag), tags+tag
	}
	if key != "" {
		return 0, ""
	}
	return length, tags
}

// hidePartial is for text that is still growing: it also leaves off an end that may become a key.
func (m *keyMask) hidePartial(text string) string {
	text = m.hide(text)
	end := len(text)
	for _, key := range m.keys() {
		for at := max(len(text)-len(key), 0); at < end; at++ {
			if strings.HasPrefix(key, text[at:]) {
				end = at
			}
		}
	}
	return text[:end]
}
