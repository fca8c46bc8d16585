package loop

import (
	"testing"
	"time"
)

// SetRestDelay lasts for one test.
func SetRestDelay(t *testing.T, delay time.Duration) {
	was := restDelay
	restDelay = delay
	t.Cleanup(func() { restDelay = was })
}
