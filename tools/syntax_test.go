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
	f.expect("edit", edit("a.py", "f(x):", "f(x:"), "broke the syntax, at line")
	f.expect("edit", edit("a.ts", "}\n", ""), "broke the syntax")
	f.expect("edit", edit("a.rs", "g(1)", "g(1"), "broke the syntax, at line 2")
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

func TestBrokenFilesAreNoticed(t *testing.T) {
	f := setup(t, nil)
	const python = "def f(x):\n    y = x\n    return y\n"
	for _, c := range []struct{ path, file, before, after, want string }{
		{"a.py", python, "    return", "     return", "line 3: unexpected indent"},
		{"a.py", python, "    return", "  return", "line 3: the indentation matches no outer level"},
		{"a.py", python, "    return", "return", "line 3: return outside a function"},
		{"a.py", python, "    y = x\n    return y\n", "", "expected an indented block"},
		{"a.py", python, "(x):", "(x)", "line 1: expected ':'"},
		{"a.py", python, "y = x", "y = 'x", "line 2: the string is never closed"},
		{"a.py", "if a:\nb\nif c:\n    d\n", "    d", "d", "line 4: expected an indented block"},
		{"a.yaml", "a:\n  b: 1\n", "1", "[1", "line 2: did not find expected"},
		{"ci.yml", "a:\n  b: ${{ x }}\n  c: 1\n", "  c: 1", " c: ${{ y }}", "did not find expected key"},
		{"two.yml", "a: 1\n---\nb: 2\n", "2", "'2", "line 3"},
		{"a.toml", "[a]\nb = 1\n", "1", `"1`, "line 2"},
		{"a.toml", "[a]\nb = 1\n", "b = 1", "b = 1\nb = 2", "already defined"},
		{"a.ipynb", "{\"source\": [\"x\\n\"]}\n", "x", `x["z"]`, "line 1"},
		{"a.jsonl", "{}\n{\"a\": 1}\n", "1}", "1", "line 2"},
		{"tsconfig.json", "{\n// why\n\"a\": 1,\n\"b\": 2,\n}\n", "1,", "1", "line 4"},
		{"package.json", "{\n\"a\": 1\n}\n", "1", "1 // why", "line 2"},
		{"pom.xml", "<a>\n<b></b>\n</a>\n", "</b>", "", "closed by"},
		{"a.sh", "if a; then\n  b\nfi\n", "fi\n", "", "must end with"},
		{"a.java", "class A {\n  void f() { g(\":)\"); }\n}\n", "; }", ";", "never closed"},
		{"a.c", "int f() {\n  return 1;\n}\n", "1;", "1; }", "line 3: a '}' too many"},
	} {
		f.save(c.path, c.file)
		f.expect("edit", edit(c.path, c.before, c.after), "This broke the syntax", c.want)
	}
}

func TestValidCodeGetsNoWarning(t *testing.T) {
	f := setup(t, nil)
	for path, content := range (files{
		"Card.tsx":      "export function Card() {\n  return <p>1) Salt & pepper :(</p>\n}\n",
		"types.ts":      "export type * from './a'\nconst open = /\\(/\n",
		"new.py":        "class Stack[T = int]:\n    def f(self, d):\n        return f\"{d[\"a\"]:#x} {{ {d:{w}}\", t'{d!r}', r'\\'', \\\n  1\n",
		"old.py":        "if x:\n\tprint 'a'\n        exec 'b'\nelse: pass\nmatch = lambda: (\n1)\n",
		"Feeder.kt":     "fun interface Feeder {\n    fun feed(n: Int)\n}\n",
		"qt.h":          "class Barn : public QObject\n{\n    Q_OBJECT\npublic slots:\n    void fill() {}\n};\n",
		"branch.c":      "#define BEGIN {\nvoid f() {\n#if A\n  if (a) {\n#else\n  if (b) {\n#endif\n  }\n}\n",
		"Hooks.php":     "<?php\nclass Cow {\n    public string $name {\n        get => ucfirst($this->name);\n    }\n}\n",
		"Key.swift":     "struct Key: ~Copyable {\n    func turn() {}\n}\n",
		"tsconfig.json": "{\"include\": [\"src/**/*\"],}\n",
		"a.json5":       "{a: 1}\n",
		"helm.yaml":     "{{- if .Values.on }}\na: {{ .Values.a }}\n{{- end }}\n",
		"tags.yaml":     "a: !Ref b\n---\nc: &d [1]\ne: *d\n",
		"a.zsh":         "for x (a b) print ${(U)x}\n",
	}) {
		f.expect("write", args{"path": path, "content": content}, "Created", "!syntax")
	}
}
