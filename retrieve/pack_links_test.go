package retrieve_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

func TestAPackListsTheRealHelperInPlaceOfItsNamesake(t *testing.T) {
	dir, body := t.TempDir(), "    def record(self, amount):\n"+strings.Repeat("        self.total += amount\n", 20)
	testenv.Write(t, dir, map[string]string{
		"billing.py": "from ledger import Ledger\n\ndef refund(ledger: Ledger, amount):\n    ledger.record(amount)\n",
		"ledger.py":  "class Ledger:\n" + body,
		"camera.py":  "class Camera:\n" + body,
	})
	ix, err := index.Open(dir, index.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	searcher := retrieve.Searcher{Source: &retrieve.Local{Index: ix}, Mode: retrieve.BM25}
	results, err := searcher.Search(t.Context(), retrieve.PackRequest("refund an amount"))
	if err != nil {
		t.Fatal(err)
	}
	// As ranked, only the namesake is likely enough to be listed.
	for i, r := range results {
		results[i].Score = map[string]float64{"billing.py": 0.3, "camera.py": 0.02, "ledger.py": 0.001}[r.Path]
	}
	slices.SortStableFunc(results, func(a, b retrieve.Result) int { return cmp.Compare(b.Score, a.Score) })
	pack := retrieve.NewPack(results, retrieve.PackOptions{Tokens: retrieve.PackTokens})
	if !strings.HasSuffix(pack.Text, "Also relevant:\n- ledger.py:2-22 Ledger.record\n") {
		t.Errorf("got\n%s", pack.Text)
	}
}
