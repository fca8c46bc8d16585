package finder

import (
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestAPathGivesWayByFolders(t *testing.T) {
	for width, want := range map[int]string{40: "src/flask/sansio/app.py", 16: "…/sansio/app.py", 8: "…/app.py", -3: "app.py"} {
		if got := shortPath("src/flask/sansio/app.py", width, 20); got != want {
			t.Errorf("at %d: %q", width, got)
		}
	}
}
