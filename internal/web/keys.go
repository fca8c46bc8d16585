package web

import (
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/secret"
)

// keysLast is how long the keys are taken to be the same, as a stream asks many times a second.
const keysLast = time.Second

// keys knows the providers' keys of the server's folder and of its chats'.
type keys struct {
	mu       sync.Mutex
	byFolder map[string][]string
	read     time.Time
}

// hideKeys is the last step of all that goes to a page.
func (s *Server) hideKeys(data []byte) []byte {
	text := string(data)
	for _, known := range s.keys.of(append(s.chats.dirs(), s.dir)) {
		for _, key := range known {
			text = hideKey(text, key)
		}
	}
	return []byte(text)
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
	text = string(s.hideKeys([]byte(text)))
	end := len(text)
	for _, known := range s.keys.of(append(s.chats.dirs(), s.dir)) {
		for _, key := range known {
			for at := max(len(text)-len(key), 0); at < end; at++ {
				if strings.HasPrefix(key, text[at:]) {
					end = at
				}
			}
		}
	}
	return text[:end]
}

func (k *keys) of(dirs []string) map[string][]string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.read) > keysLast {
		k.byFolder, k.read = map[string][]string{}, time.Now()
	}
	found := map[string][]string{}
	for _, dir := range dirs {
		if _, ok := k.byFolder[dir]; !ok {
			k.byFolder[dir] = app.Keys(config.Load(dir, nil))
		}
		found[dir] = k.byFolder[dir]
	}
	return found
}
