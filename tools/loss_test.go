package tools_test

import (
	"fmt"
	"strings"
	"testing"
)

const calc = "def total(items):\n    n = 0\n    for i in items:\n        n += i\n    return n\n\n\ndef mean(items):\n    return total(items) / len(items)\n"

func write(path, content string) args { return args{"path": path, "content": content} }

func TestWriteNeedsAllOfTheFileSeen(t *testing.T) {
	var long strings.Builder
	for i := range 300 {
		fmt.Fprintf(&long, "value_%d = %d\n", i, i)
	}
	f := setup(t, files{"calc.py": calc, "long.py": long.String(), "wide.txt": strings.Repeat("x ", budget)})
	f.expect("read", args{"path": "calc.py", "symbol": "total"}, "return n")
	f.expect("write", write("calc.py", "x = 1\n"), "not seen lines 8-9", "start_line 8", "use edit")
	f.expect("edit", edit("calc.py", "n = 0", "n = 1"), "Edited")
	f.expect("write", write("calc.py", "x = 1\n"), "not seen")
	f.expect("read", args{"path": "calc.py"}, "mean")
	f.expect("edit", edit("calc.py", "n = 1", "n = 1\n    m = 2"), "Edited")
	f.expect("read", args{"path": "calc.py", "end_line": 1}, "calc.py")
	f.expect("write", write("calc.py", "x = 1\n"), "Replaced")

	for first := 1; first < 300; first += 100 {
		f.expect("write", write("long.py", "x = 1\n"), "Nothing was written")
		f.expect("read", args{"path": "long.py", "start_line": first, "end_line": first + 99}, "!No room")
	}
	f.expect("write", write("long.py", "x = 1\n"), "Replaced")

	f.expect("read", args{"path": "wide.txt"}, "cut from")
	f.expect("write", write("wide.txt", "x\n"), "too long for you to read", "use edit")
}

func TestAPlaceholderNeverReplacesCode(t *testing.T) {
	f := setup(t, files{"calc.py": calc, "a.md": "# A\n\nOne.\n\n## B\n\nTwo.\n"})
	f.call("read", args{"path": "calc.py"})
	for _, remark := range []string{
		"# ... existing code ...", "# rest unchanged", "// ...existing code...", "/* The rest of the file remains the same */",
		"# (remaining functions omitted for brevity)", "# mean() stays the same", "# ...", "# … as before", "<!-- unchanged -->",
		"{/* keep existing content */}", "[rest of file unchanged]", "... rest of the code", "-- other methods unchanged",
		"# ... 其余代码 ...", "# Rest of the averaging logic", "# your existing code here",
	} {
		f.expect("write", write("calc.py", "def total(items):\n    return sum(items)\n\n"+remark+"\n"), "stands in for", "Nothing was written")
		f.expect("edit", edit("calc.py", "    n = 0\n    for i in items:\n        n += i\n", "    "+remark+"\n"), "stands in for 3 lines")
	}
	f.expect("edit", edit("calc.py", "return total(items) / len(items)", "pass  # unchanged"), "stands in for")
	f.holds("calc.py", calc)
	f.call("read", args{"path": "a.md"})
	f.expect("write", write("a.md", "# A\n\nUno.\n\n(rest of the document unchanged)\n"), "stands in for")
	f.expect("write", write("a.md", "# A\n\n## Existing code\n"), "Replaced")
}

func TestOrdinaryCommentsAreNoPlaceholders(t *testing.T) {
	f := setup(t, nil)
	const loop = "    n = 0\n    for i in items:\n        n += i\n"
	for _, after := range []string{
		"    # Leave the rest of the list unchanged.\n    n = sum(items)\n", "    # existing callers pass a list\n    n = sum(items)\n",
		"    # ... existing code ...\n" + loop, "    ...\n", "    n = f(\n        ...rest,\n    )\n", "    n = sum(items)  # same as before, but quicker\n",
	} {
		f.save("calc.py", calc)
		f.expect("edit", edit("calc.py", loop, after), "Edited")
	}
	f.save("old.py", "# ... existing code ...\na = 1\nb = 2\n")
	f.expect("edit", edit("old.py", "# ... existing code ...\na = 1\nb = 2\n", "c = 3\n# ... existing code ...\n"), "Edited")
	f.expect("write", write("new.py", "# ... rest unchanged ...\n"), "Created")
}

func TestPastedTextIsRefused(t *testing.T) {
	f := setup(t, files{"calc.py": calc, "n.yaml": "a: 1\nb: 2\n", "notes.txt": "one\ntwo\n"})
	for _, path := range []string{"calc.py", "n.yaml", "notes.txt"} {
		f.call("read", args{"path": path})
	}
	f.expect("write", write("n.yaml", "1\ta: 3\n2\tb: 5\n"), "line numbers")
	f.expect("write", write("notes.txt", "1\tone\n2\tthree\n"), "line numbers")
	f.expect("write", write("new.go", "     1\tpackage a\n     2\t\n     3\tvar x int\n"), "line numbers")
	f.expect("write", write("new.js", "1 | let a\n2 | let b\n"), "line numbers")
	f.expect("edit", edit("calc.py", "    n = 0", "2\t    n = 1"), "line numbers")
	f.expect("edit", edit("calc.py", "    return n", "    n += 1\n5:     return n"), "line numbers")
	f.expect("write", write("g.js", "```js\nconst x = 1\n```\n"), "fence")
	f.expect("write", write("g.json", "Here it is:\n```\n{}\n```"), "fence")
	f.expect("write", write("README.md", "```markdown\n# A\n```\n"), "fence")
	f.expect("write", write("notes.txt", "```\none\n```\n"), "fence")
	f.expect("edit", edit("calc.py", "n = 0", "```python\nn = 1\n```"), "fence")
	f.holds("calc.py", calc)
}

func TestNumbersAndFencesCanBeContent(t *testing.T) {
	f := setup(t, files{"prompt.py": "P = \"\"\"Reply so:\nEXAMPLE\n\"\"\"\n", "map.py": "m = {\n    0: 'z',\n}\n"})
	for path, content := range (files{
		"a.tsv": "1\tred\n2\tblue\n", "b.txt": "1\tred\n2\tblue\n", "keys.yaml": "1: red\n2: blue\n", "list.md": "1. red\n2. blue\n",
		"use.md": "```sh\nmake\n```\n", "doc.rs": "/// ```\n/// f()\n/// ```\nfn f() {}\n", "issue.yml": "body: |\n  ```\n  log\n  ```\n",
	}) {
		f.expect("write", write(path, content), "Created")
	}
	f.expect("write", write("a.tsv", "1\tred\n2\tgreen\n3\tblue\n"), "Replaced")
	f.expect("edit", edit("use.md", "make\n```", "make\n```\n\n```sh\nmake test\n```"), "Edited")
	f.expect("edit", edit("prompt.py", "EXAMPLE", "```json\n{}\n```"), "Edited")
	f.expect("edit", edit("map.py", "    0: 'z',", "    1: 'a',\n    2: 'b',"), "Edited")
}
