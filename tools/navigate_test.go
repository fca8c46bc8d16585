package tools_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestSearchForASymbol(t *testing.T) {
	contents := files{
		"web.go":  server,
		"main.go": "package web\n\n// shutdown comes last.\nfunc main() {\n\tshutdown(nil)\n\tprintln()\n}\n",
		"big.go":  "package web\n\nfunc big(n int) {\n" + strings.Repeat("\ttick(n)\n", 600) + "}\n",
	}
	for i := range 80 {
		contents[fmt.Sprintf("t%d.go", i)] = fmt.Sprintf("package web\n\nfunc (T%d) Close() { release() }\n", i)
	}
	for i := range 4 {
		contents[fmt.Sprintf("o%d.go", i)] = fmt.Sprintf("package web\n\nfunc (T%d) Open() int {\n\treturn %d\n}\n", i, i)
	}
	f := setup(t, contents)
	f.expect("search", args{"symbol": "shutdown", "query": ""}, "11\tfunc shutdown", "2 uses", "main.go main\n5\tshutdown(nil)", "web.go Server.Close\n8\t", "!comes last")
	f.expect("search", args{"symbol": "shutdown"}, "Shown earlier", "!func shutdown", "2 uses")
	f.expect("search", args{"symbol": "Server.Close"}, "// Close stops", "No uses", "!T1")
	f.expect("search", args{"symbol": "Close"}, "t0.go:3-3 T0.Close\tfunc (T0) Close()", "more. Qualify")
	f.expect("search", args{"symbol": "Open"}, "return 0", "return 3")
	f.expect("search", args{"symbol": "big"}, "big.go:3-604 big\tfunc big(n int)", "!tick")
	f.expect("search", args{"symbol": "tick"}, "No definition", "At least 500 uses", "more. Use grep")
	f.expect("search", args{"symbol": "zeppelin"}, "as query")
	f.expect("search", args{"symbol": "big", "query": "big"}, "only one of")
	f.expect("edit", edit("main.go", "println()", "big(1)"), "Edited")
	f.expect("search", args{"symbol": "big"}, "1 use:", "6\tbig(1)")
}

func TestSearchForSimilarCode(t *testing.T) {
	f := setup(t, files{
		"web.go": server, ".env": "TOKEN=hunter2\n",
		"a.py": "def total_price(items):\n    return sum(item.price for item in items)\n",
		"b.py": "def total_weight(items):\n    return sum(item.weight for item in items)\n",
	})
	f.expect("search", args{"like": "./a.py:2"}, "## b.py:1-2", "item.weight", "!item.price")
	f.expect("search", args{"like": f.path("b.py") + ":1-2"}, "item.price")
	for place, want := range map[string]string{
		"a.py": "path:line", "a.py:0": "path:line", ":1": "path:line", "a.py:99": "no code at line 99",
		"c.py:1": "does not exist", "../a.py:1": "outside the project", ".env:1": "not in the index",
	} {
		f.expect("search", args{"like": place}, "Error:", want, "!hunter2")
	}
}

func TestReadAFolder(t *testing.T) {
	contents := files{"web/web.go": server, ".gitignore": "out/\n", "out/x.go": "package x\n"}
	for i := range 300 {
		contents[fmt.Sprintf("many/file%d.go", i)] = long(3)
	}
	f := setup(t, contents)
	f.expect("read", args{"path": "web/"}, "web.go: Server, Close, shutdown", "!many")
	f.expect("read", args{"path": "."}, "web.go: Server", "more)", "read a file or a subfolder", "!x.go")
	f.expect("read", args{"path": "out"}, "x.go")
	f.expect("read", args{"path": "web", "symbol": "Close"}, "Use search with symbol")
	f.expect("edit", edit("web", "a", "b"), "is a folder")
}

func TestAnOutlineTakesThePlaceOfLines(t *testing.T) {
	f := setup(t, files{"long.go": long(70), "log.txt": strings.Repeat("a line of words\n", 900)})
	f.expect("read", args{"path": "long.go"}, "1\tpackage long", "279-281\tfunc step69() int", "!return 30", "!3-5\tfunc step0")
	f.expect("read", args{"path": "long.go"}, "[lines 1-30: shown earlier, unchanged]\nOutline")
	f.expect("read", args{"path": "long.go", "symbol": "step30"}, "return 30")
	f.expect("read", args{"path": "log.txt"}, "120\ta line", "To go on", "!Outline")
}
