package markup

import "testing"

func TestKeepEnd(t *testing.T) {
	for width, want := range map[int]string{11: "src/設定.go", 10: "…/設定.go", 9: "…設定.go", 7: "…定.go", 2: ""} {
		if got := KeepEnd("src/設定.go", width); widthOf(got) > width || got != want {
			t.Errorf("at %d: %q, want %q", width, got, want)
		}
	}
}
