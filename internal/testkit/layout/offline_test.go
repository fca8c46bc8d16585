package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTestsThatKnowAProvidersAddressStayOnThisMachine(t *testing.T) {
	const provider, guard = module + "agent/llm/provider", module + "internal/testkit/testenv/cleanenv"
	out, err := exec.Command("go", "list", "-C", root, "-test", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil || !strings.Contains(string(out), provider+".test ") {
		t.Fatalf("go list: %v\n%.200s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		if strings.HasSuffix(words[0], ".test") && slices.Contains(words, provider) && !slices.Contains(words, guard) {
			t.Errorf("%s must import %s", words[0], guard)
		}
	}
}
