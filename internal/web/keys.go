package web

import (
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
)

// keysLast is how long the keys are taken to be the same, as a stream asks many times a second.
const keysLast = time.Second

// keys knows the providers' keys of the server's folder and of its chats'.
type keys struct {
	mu     sync.Mutex
	hiders map[string]*hider // by folder
	read   time.Time
}

// hideKeys is the last step of all that goes to a page.
func (s *Server) hideKeys(data []byte) []byte {
	text := string(data)
	for _, hider := range s.keys.of(append(s.chats.dirs(), s.dir)) {
		text = hider.Replace(text)
	}
	return []byte(text)
}

type hider struct {
	*strings.Replacer
	keys []string
}

// hideKeysSoFar is for text that is still growing: it also leaves off an end that may become a key.
func (s *Server) hideKeysSoFar(text string) string {
	text = string(s.hideKeys([]byte(text)))
	end := len(text)
	for _, hider := range s.keys.of(append(s.chats.dirs(), s.dir)) {
		for _, key := range hider.keys {
			for at := max(len(text)-len(key), 0); at < end; at++ {
				if strings.HasPrefix(key, text[at:]) {
					end = at
				}
			}
		}
	}
	return text[:end]
}

func (k *keys) of(dirs []string) map[string]*hider {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.read) > keysLast {
		k.hiders, k.read = map[string]*hider{}, time.Now()
	}
	hiders := map[string]*hider{}
	for _, dir := range dirs {
		if k.hiders[dir] == nil {
			settings := config.Load(dir, nil)
			k.hiders[dir] = &hider{app.KeyHider(settings), app.Keys(settings)}
		}
		hiders[dir] = k.hiders[dir]
	}
	return hiders
}
