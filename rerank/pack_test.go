package rerank_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

// shop is a project with enough code for a pack to have to choose.
func shop(t *testing.T) func(task string, opts retrieve.PackOptions) string {
	step := strings.Repeat("    total = total + basket.next_price()\n", 15)
	files := map[string]string{
		"shop/discount.py": "def apply_discount(basket, coupon):\n    if coupon.expired:\n        return basket\n" + step + step + step + step[:200] +
			"\n    return round_cents(total)\n",
		"shop/money.py":          "def round_cents(amount):\n    return int(amount * 100) / 100\n",
		"shop/freight.py":        "def weigh_parcel(parcel):\n    return parcel.grams\n",
		"tests/test_discount.py": "def test_discount():\n    assert apply_discount(basket, coupon)\n" + step,
	}
	for i := range 320 {
		files[fmt.Sprintf("shop/other%d.py", i)] = fmt.Sprintf("def handle%d(request):\n    offset = request.page%d\n    return commit(offset)\n", i, i)
	}
	dir := t.TempDir()
	testenv.Write(t, dir, files)
	s := searcherOf(t, dir, rerank.Features{})
	return func(task string, opts retrieve.PackOptions) string {
		opts.Tokens = retrieve.PackTokens
		return retrieve.NewPack(search(t, s, retrieve.PackRequest(task)), opts).Text
	}
}

func TestAPackHasWhatTheEditNeedsAndLittleElse(t *testing.T) {
	pack := shop(t)
	const task = "An expired coupon should get no discount."
	for text, wants := range map[string][]string{
		task:                              {"## shop/discount.py:1-", "return round_cents(total)", "!def handle", "!def test_discount"},
		task + " Add tests.":              {"## shop/discount.py:1-", "def test_discount"},
		"Fix the discount, with tests":    {"## shop/discount.py:1-", "def test_discount"},
		task + " See `weigh_parcel` too.": {"return parcel.grams"},
		task + "\n  File \"shop/other7.py\", line 2, in handle7": {"request.page7"},
	} {
		got := pack(text, retrieve.PackOptions{})
		for _, want := range wants {
			if part, absent := strings.CutPrefix(want, "!"); strings.Contains(got, part) == absent {
				t.Errorf("%q: want %q in:\n%s", text, want, got)
			}
		}
	}
	if got := pack("kafka consumer offset", retrieve.PackOptions{}); got != "" {
		t.Errorf("for code that is not there:\n%s", got)
	}
	all := func(string, int, string) bool { return true }
	if got := pack(task, retrieve.PackOptions{Sparing: true, Seen: all}); got != "" {
		t.Errorf("for a follow-up with nothing new:\n%s", got)
	}
}
