package audit

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

// Only users' programs read the log, so the promise is in what is written. The sample has every field.
func TestALineIsAsInVersion1AndFollowsAnyOther(t *testing.T) {
	const newer = `{"v":2}` + "\n"
	home, sample := t.TempDir(), read(t, "testdata/v1.jsonl")
	testenv.Write(t, home, map[string]string{File: newer})
	var entry Entry
	if err := json.Unmarshal([]byte(sample), &entry); err != nil {
		t.Fatal(err)
	}
	log := open(t, home)
	log.Write(entry)
	varying := regexp.MustCompile(`"time":"[^"]+Z","pid":\d+`)
	line, kept := strings.CutPrefix(read(t, log.path), newer)
	if !kept || varying.ReplaceAllString(line, "") != varying.ReplaceAllString(sample, "") {
		t.Errorf("got  %swant %s", line, sample)
	}
}
