package input

import (
	"os"
	"slices"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAHistoryOfVersion1StillOpens(t *testing.T) {
	home := t.TempDir()
	sample, err := os.ReadFile("testdata/history-v1.json")
	testenv.Write(t, home, map[string]string{"history/73147882ee9da0b9.json": string(sample)})
	if got := OpenHistory(home, "/no/such/project").list(); err != nil || !slices.Equal(got, []string{"fix flags", "two\nlines"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
