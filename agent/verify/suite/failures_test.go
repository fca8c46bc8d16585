package suite

import (
	"strings"
	"testing"
)

func TestManyComplaintsFromOneLineAreCounted(t *testing.T) {
	got := Failures(strings.Repeat("    a_test.go:25: wrong\n", 23)+"    a_test.go:26: also wrong\n", 1000)
	if want := strings.Repeat("    a_test.go:25: wrong\n", 5) + "[18 more from that line]\n    a_test.go:26: also wrong"; got != want {
		t.Errorf("got %q", got)
	}
}
