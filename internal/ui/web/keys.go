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

// keysLast is how long the keys are taken to be the same, as a stream asks many times a second.
const keysLast = time.Second

// keys are the providers' keys of some folders, as they were read a moment ago.
type keys struct {
	mu    sync.Mutex
	dirs  []string
	known []string // the longest first, as one may begin another
	read  time.Time
}

func (k *keys) of(dirs []string) []string {
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.read) > keysLast || !slices.Equal(dirs, k.dirs) {
		var known []string
		for _, dir := range dirs {
			known = append(known, app.Keys(config.Load(dir, nil))...)
		}
		slices.SortFunc(known, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
		k.dirs, k.known, k.read = dirs, slices.Compact(known), time.Now()
	}
	return k.known
}

func (s *Server) knownKeys() []string { return s.keys.of(append(s.chats.dirs(), s.dir)) }

// hideKeys is the last step of all that goes to a page. It finds only a whole key,
// so text that is to be cut must go through it before that too.
func (s *Server) hideKeys(text string) string {
	for _, key := range s.knownKeys() {
		text = hideKey(text, key)
	}
	return text
}

// hideKey also finds a key that colouring has parted by tags, which it keeps.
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

// hideKeysSoFar is for text that is still growing: it also leaves off an end that may become a key.
func (s *Server) hideKeysSoFar(text string) string {
	text = s.hideKeys(text)
	end := len(text)
	for _, key := range s.knownKeys() {
		for at := max(len(text)-len(key), 0); at < end; at++ {
			if strings.HasPrefix(key, text[at:]) {
				end = at
			}
		}
	}
	return text[:end]
}
