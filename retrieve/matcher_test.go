package retrieve_test

import (
	"slices"
	"testing"

	"github.com/lode/lode/retrieve"
)

func TestAPreviewHasTheNameTheDocAndNoLineTwice(t *testing.T) {
	r := retrieve.Result{Symbol: "Send", Text: "// Send posts it.\nfunc Send() {\n\tretry()\n\tlog()\n\tretry()\n}"}
	if lines, main := retrieve.NewMatcher("retries", nil).Preview(r, 3); !slices.Equal(lines, []int{0, 1, 2}) || main != 1 {
		t.Errorf("got lines %v, opening at %d", lines, main)
	}
}
