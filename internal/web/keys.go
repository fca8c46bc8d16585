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
	hiders map[string]*strings.Replacer // by folder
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

func (k *keys) of(dirs []string) map[string]*strings.Replacer {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.read) > keysLast {
		k.hiders, k.read = map[string]*strings.Replacer{}, time.Now()
	}
	hiders := map[string]*strings.Replacer{}
	for _, dir := range dirs {
		if k.hiders[dir] == nil {
			k.hiders[dir] = app.KeyHider(config.Load(dir, nil))
		}
		hiders[dir] = k.hiders[dir]
	}
	return hiders
}
