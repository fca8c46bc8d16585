package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// failure keeps later commands from waiting on a download that just failed.
type failure struct {
	Endpoint string
	Reason   string
	NotFound bool
	RetryAt  time.Time
}

// noteFailure pauses downloads for a hundred times as long as this one wasted,
// from a minute to an hour. A refused connection costs nothing to try again.
func noteFailure(dir string, err error, wasted time.Duration) {
	if errors.Is(err, syscall.ECONNREFUSED) && wasted < 100*time.Millisecond {
		return
	}
	pause := min(max(100*wasted, time.Minute), time.Hour)
	data, _ := json.Marshal(failure{endpoint(), err.Error(), errors.Is(err, ErrNotFound), time.Now().Add(pause)})
	_ = os.WriteFile(filepath.Join(dir, "failure.json"), data, 0o644) // without it, the next command just tries again
}

func recentFailure(dir string) error {
	var f failure
	data, err := os.ReadFile(filepath.Join(dir, "failure.json"))
	if err != nil || json.Unmarshal(data, &f) != nil || f.Endpoint != endpoint() || time.Now().After(f.RetryAt) {
		return nil
	}
	return f
}

func (f failure) Error() string {
	return fmt.Sprintf("%s; `lode index` tries again at once", f.Reason)
}

func (f failure) Is(target error) bool { return f.NotFound && target == ErrNotFound }
