package chat_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestSearchSaysThatThereMayBeMoreCallers(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.root, map[string]string{"bell.py": "def ring(): pass\n" + strings.Repeat("ring()\n", 9)})
	c := w.open("")
	c.command("/search who calls ring", "there may be more")
}
