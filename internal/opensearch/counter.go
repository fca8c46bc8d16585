package opensearch

import (
	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
)

// maxRemembered bounds the text that a counter keeps alive through the identifiers that it has seen.
const maxRemembered = 8 << 20

// counter is an [index.TermCounter] that may be used for ever.
type counter struct {
	terms index.TermCounter
	read  int
}

func (c *counter) Count(file, text string, outline chunker.File, visit func(chunk int, field index.Field, term string, count int)) {
	c.terms.Count(file, text, outline, visit)
	if c.read += len(file) + len(text); c.read > maxRemembered {
		*c = counter{}
	}
}
