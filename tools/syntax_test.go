package tools_test

import "testing"

func TestAnEditThatBreaksTheSyntaxSaysSo(t *testing.T) {
	f := setup(t, files{
		"a.go": server, "a.py": "def f(x):\r\n    return g(x)\r\n", "a.ts": "function f(x: number) {\n  return x;\n}\n", "a.rs": "fn f() {\n    g(1);\n}\n",
		"a.json": "{\n  \"a\": 1\n}\n", "comments.json": "// why\n{\"a\": 1}\n", "a.txt": "(a)\n",
		"old.go": "package a\n\nfunc f() { x := }\n\nfunc g() { h(1) }\n",
	})
	f.expect("edit", edit("a.go", "return shutdown(s)", "return shutdown(s"), "Edited", "This broke the syntax, at line 8", "8\treturn shutdown(s")
	f.expect("edit", edit("a.go", "serves pages", "serves\n// pages"), "Edited", "!syntax")
	f.expect("edit", edit("a.go", "shutdown(s\n", "shutdown(s)\n"), "Edited", "!syntax")
	f.expect("edit", edit("a.py", "g(x)", "h(x)"), "Edited", "!syntax")
	f.expect("edit", edit("a.py", "f(x):", "f(x:"), "broken the syntax, near line")
	f.expect("edit", edit("a.ts", "}\n", ""), "broken the syntax")
	f.expect("edit", edit("a.rs", "g(1)", "g(1"), "broken the syntax, near line 2")
	f.expect("edit", edit("a.json", "1", "1,"), "broke the syntax, at line 3")
	f.expect("edit", edit("comments.json", "1", "2"), "Edited", "!syntax")
	f.expect("edit", edit("a.txt", ")", ""), "Edited", "!syntax")
	f.expect("edit", edit("old.go", "h(1)", "h(2)"), "Edited", "!syntax")
	f.expect("write", args{"path": "new.py", "content": "x = (1,\n"}, "Created", "syntax")
	f.expect("write", args{"path": "fine.py", "content": "x = 1\n"}, "Created", "!syntax")
}

func TestAnEditsResultPointsAtTheCause(t *testing.T) {
	const tidy = "package a\n\nfunc f() {\n\tg()\n}\n\nfunc g() {}\n"
	f := setup(t, files{"a.go": tidy, "b.go": tidy, "untidy.go": "package a\nfunc  f() { g() }\n"})
	f.expect("edit", edit("a.go", "\tg()", "\tif true {\n\t\tg()"), "4\tif true {\t(your change begins here)")
	f.expect("edit", edit("b.go", "\tg()", "\tg()\ng()"), "From line 5 it is not as gofmt")
	f.expect("edit", edit("untidy.go", "g()", "h()"), "Edited", "!gofmt")
}
