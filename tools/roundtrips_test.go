package tools_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestGrepShowsWhatWouldBeReadNext(t *testing.T) {
	f := setup(t, files{"web.go": server, "a_test.go": "package web\n\nfunc TestA() {\n\tprepare()\n\tshutdown(nil)\n}\n", "README.md": "Call shutdown.\n"})
	got := f.call("grep", args{"pattern": "shutdown"})
	if !strings.HasPrefix(got, "web.go\nin Server.Close 6-9:\n7\tfunc (s *Server) Close() error {\n") || strings.Contains(got, "prepare") {
		t.Errorf("want the source first, and only its functions whole:\n%s", got)
	}
	f.expect("grep", args{"pattern": "shutdown", "path": "web.go"}, "[shown earlier: the matches on lines 8, 11]", "!return")
	f.expect("grep", args{"pattern": "SERVES", "ignore_case": true, "context": 1}, "2\t\n3\t// Server serves pages.\n4\ttype", "!ignoring", "!package")
	f.forgetful = true
	f.expect("grep", args{"pattern": "stopping a listener"}, "No match", "Closest in meaning", "// Close stops the listener.")
	f.expect("grep", args{"pattern": "x", "context": -1}, "from 0 up")
}

func TestAmongManyMatchesGrepShowsTheCodeOfTheTask(t *testing.T) {
	contents := files{"zoo/walrus.go": "package zoo\n\n// feedWalrus counts the herring.\nfunc feedWalrus() int {\n\therring := 3\n\treturn record(herring)\n}\n"}
	for i := range 60 {
		contents[fmt.Sprintf("a/f%d.go", i)] = fmt.Sprintf("package a\n\nfunc f%d() {\n\tunrelated := 1\n%s}\n", i, strings.Repeat("\trecord(1)\n", 5))
	}
	f := setup(t, contents)
	f.task = "The walrus gets too little herring when it is fed."
	if got := f.call("grep", args{"pattern": `record\(`}); !strings.HasPrefix(got, "zoo/walrus.go") || !strings.Contains(got, "301 lines match in 61 files") {
		t.Errorf("got:\n%s", got)
	}
}

func TestReadTakesSeveralPlaces(t *testing.T) {
	f := setup(t, files{"web.go": server, "long.go": long(50), "a#b": "sharp\n"})
	f.expect("read", args{"path": "long.go", "symbol": "step3", "also": []string{":43-45", "web.go#Server.Close", "a#b", "gone.go"}},
		"return 3 ", "return 10 ", "return shutdown(s)", "sharp", "Error: gone.go does not exist", "!return 4 ")
	f.expect("read", args{"path": "long.go:83-85"}, "return 20 ", "!return 21")
	f.expect("read", args{"path": "web.go", "also": make([]string, 20)}, "up to 20 places")
}

func TestAHugeTypeGivesItsOutline(t *testing.T) {
	text := "class Big:\n"
	for i := range 100 {
		text += fmt.Sprintf("    def step%d(self):\n        return %d  # the number of this step\n\n", i, i)
	}
	f := setup(t, files{"big.py": text + "def after():\n    pass\n"})
	f.expect("read", args{"path": "big.py", "symbol": "Big"}, "Outline", "step20", "!return 20", "!after")
}

func TestEditMakesSeveralReplacementsOrNone(t *testing.T) {
	const before = "a = 1\r\nb = a\r\nc = 3\r\nd = a\r\n"
	f := setup(t, files{"a.py": before})
	call := edit("a.py", "c = 3", "c = 4")
	call["more"] = []args{{"old_text": "b = a", "new_text": "b = c"}, {"old_text": "e = 5", "new_text": ""}}
	f.expect("edit", call, "replacement 3 of 3 failed, so none was made")
	f.holds("a.py", before)
	call["more"] = []args{{"old_text": "b = a"}}
	f.expect("edit", call, "item 1: new_text is missing")
	call["more"] = `[{"old_text": "c = 4", "new_text": "c = 5"}]`
	f.expect("edit", call, "Edited a.py, line 3, line 3.")

	call = edit("a.py", "a", "total")
	f.expect("edit", call, "replace_all")
	call["replace_all"] = true
	f.expect("edit", call, "3 places in lines 1-4")
	f.holds("a.py", "total = 1\r\nb = total\r\nc = 5\r\nd = total\r\n")
}

func TestNearMissesAreTakenOrExplained(t *testing.T) {
	f := setup(t, files{"t.md": "We said “stop” — they didn’t, or won’t.\n", "c.py": "n = 0\nm = 1\n"})
	f.expect("edit", edit("t.md", `said "stop" - they didn't`, `said "go" - they didn't ‘ever’`), "Edited")
	f.holds("t.md", "We said “go” — they didn’t ‘ever’, or won’t.\n")
	f.expect("edit", edit("t.md", `We sayd "go" - they didn't 'ever', or won't.`, "x"), "nearest match", "1\tWe said")
	f.expect("edit", edit("c.py", `n = 0\nm`, `n = 1\nm`), "escaped twice")
	f.expect("bash", args{"command": "apply_patch <<'EOF'\nEOF"}, "Call edit")
}

func TestLongOutputIsCutBetweenFunctions(t *testing.T) {
	f := setup(t, files{"long.go": long(400)})
	f.expect("bash", args{"command": "cat long.go"}, "}\n\n[", "]\nfunc step")
}
