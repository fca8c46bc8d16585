package cleanenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestSettingsAreGoneBeforeATestRuns(t *testing.T) {
	const marker = "LODE_TEST_CLEANENV"
	hostile := []string{"LODE=x", "LODE_HOME=/dev/null", "OPENAI_API_KEY=x", "OTEL_SDK_DISABLED=x", "GIT_DIR=x"}
	if os.Getenv(marker) != "" {
		for _, variable := range hostile {
			if name, _, _ := strings.Cut(variable, "="); os.Getenv(name) != "" {
				t.Errorf("%s is still set", name)
			}
		}
		t.Log("checked")
		return
	}
	for flag, wantClean := range map[string]bool{"-test.paniconexit0": true, "-test.count=1": false} {
		child := exec.Command(os.Args[0], flag, "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append([]string{marker + "=1"}, hostile...)
		if out, err := child.CombinedOutput(); (err == nil) != wantClean || !strings.Contains(string(out), "checked") {
			t.Errorf("with %s: %v\n%s", flag, err, out)
		}
	}
}
