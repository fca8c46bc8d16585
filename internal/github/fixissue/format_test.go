package fixissue

import (
	"os"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAStateOfVersion1StillOpensAndANewerIsRefused(t *testing.T) {
	raw, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	sample := strings.TrimSpace(string(raw))
	f := &Fix{Folder: t.TempDir(), Clone: t.TempDir()}

	testenv.Write(t, f.Folder, map[string]string{"@state.json": sample})
	if err := f.readState(); err != nil || f.save() != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile(f.stateFile()); string(saved) != sample {
		t.Errorf("read and saved again, it is %s", saved)
	}

	testenv.Write(t, f.Folder, map[string]string{"@state.json": `{"version": 2, "branch": []}`})
	if err := f.readState(); err == nil || !strings.Contains(err.Error(), "@state.json has format 2") {
		t.Errorf("got %v", err)
	}
}
