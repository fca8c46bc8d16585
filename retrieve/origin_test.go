package retrieve

import "testing"

func TestCutOriginUndoesPlace(t *testing.T) {
	for _, origin := range []Origin{{}, {"team/shop", "0a1b2c3"}} {
		for _, path := range []string{"a.go", "notes/12:30.md", "icon@2x.png", "@scope/a:b", "mod@v1.2.3:4", "face@cafe:1"} {
			if o, p, ok := CutOrigin(origin.Place(path)); o != origin || p != path || ok != (origin.Commit != "") {
				t.Errorf("%q: got %v, %q, %t", origin.Place(path), o, p, ok)
			}
		}
	}
}
