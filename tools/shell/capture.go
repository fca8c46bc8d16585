package shell

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

const (
	// MaxOutput is how many bytes a command may print before it is stopped.
	MaxOutput = 64 << 20

	kept = 512 << 10 // bytes at each end
)

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// capture keeps the two ends of what is written to it.
type capture struct {
	head, tail []byte
	total      int
	onFlood    func()
}

func (c *capture) Write(p []byte) (int, error) {
	room := min(len(p), kept-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if len(c.tail) > 2*kept {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-kept:]...)
	}
	if c.total += len(p); c.total > MaxOutput {
		c.onFlood()
	}
	return len(p), nil
}

// text is the output without colours, and with only the last state of each
// line that a progress bar redrew.
func (c *capture) text() string {
	tail := c.tail[max(0, len(c.tail)-kept):]
	gap := ""
	if dropped := c.total - len(c.head) - len(tail); dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", dropped)
	}
	text := strings.ToValidUTF8(string(c.head)+gap+string(tail), "\uFFFD")
	lines := strings.Split(colour().ReplaceAllString(text, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
