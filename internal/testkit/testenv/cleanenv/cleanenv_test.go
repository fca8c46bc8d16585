package cleanenv

import (
	"errors"
	"net/http"
	"net/http/httptest"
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

// It asks only for the way, and connects to nothing.
func TestOnlyADownloadOfWeightsLeavesTheMachine(t *testing.T) {
	weights := httptest.NewRequest(http.MethodGet, "https://hub.invalid/a/b/resolve/main/c", nil)
	redirected := httptest.NewRequest(http.MethodGet, "https://cdn.invalid/c", nil)
	redirected.Response = &http.Response{Request: weights}
	for request, refused := range map[*http.Request]bool{
		weights: false, redirected: false,
		httptest.NewRequest(http.MethodPost, "http://127.0.0.1:1/v1/responses", nil):       false,
		httptest.NewRequest(http.MethodPost, "https://provider.invalid/v1/responses", nil): true,
		httptest.NewRequest(http.MethodGet, "https://provider.invalid/v1/models", nil):     true,
	} {
		if _, err := http.DefaultTransport.(*http.Transport).Proxy(request); errors.Is(err, errOffline) != refused {
			t.Errorf("%s: %v", request.URL, err)
		}
	}
}
