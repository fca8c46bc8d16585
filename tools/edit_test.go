package tools_test

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestEdit(t *testing.T) {
	f := setup(t, nil)
	for name, c := range map[string]struct{ file, before, after, want string }{
		"CRLF":             {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		"CRLF sent for LF": {"a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		"CR":               {"a\rb\r", "b\n", "b\nc\n", "a\rb\rc\r"},
		"mixed":            {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n"},
		"no final newline": {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"BOM":              {"\xef\xbb\xbfa\n", "a", "b", "\xef\xbb\xbfb\n"},
		"Latin-1":          {"caf\xe9 = 1 # d\xe9j\xe0\n", "café = 1", "café = 2", "caf\xe9 = 2 # d\xe9j\xe0\n"},
		"UTF-16":           {"\xff\xfea\x00\r\x00\n\x00", "a\n", "b\nc\n", "\xff\xfeb\x00\r\x00\n\x00c\x00\r\x00\n\x00"},
		"a stray byte":     {"設定を読む \xff x\n", "x", "y", "設定を読む \xff y\n"},
		"deletion":         {"a\nb\nc\n", "b\n", "", "a\nc\n"},

		"spaces for tabs": {
			"f {\n\tif a {\n\t\tb\n\t}\n}\n", "    if a {\n        b\n    }", "    if a {\n        if c {\n            b\n        }\n    }",
			"f {\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n",
		},
		"tabs for spaces":   {"def f():\r\n  a\r\n  b\r\n", "\ta\n\tb\n", "\tif c:\n\t\ta\n", "def f():\r\n  if c:\r\n    a\r\n"},
		"no indentation":    {"if x:\n    a\n    b\n", "a\nb", "a\nif c:\n    b", "if x:\n    a\n    if c:\n        b\n"},
		"a bare first line": {"f {\n\ta\n\tb\n}\n", "a\n    b", "c\n    b\n    d", "f {\n\tc\n\tb\n\td\n}\n"},
		"less indentation":  {"f {\n\tg {\n\t\ta\n}\n", "        a", "        a\n    }", "f {\n\tg {\n\t\ta\n\t}\n}\n"},
	} {
		f.save("f.txt", c.file)
		got := f.call("edit", edit("f.txt", c.before, c.after))
		if data, _ := os.ReadFile(f.path("f.txt")); string(data) != c.want || !strings.HasPrefix(got, "Edited f.txt") {
			t.Errorf("%s: %s\n got %q\nwant %q", name, got, data, c.want)
		}
	}
}

func TestAnEditKeepsEveryOtherLineEnd(t *testing.T) {
	f := setup(t, nil)
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var stored, plain []string
		for i := range 2 + random.IntN(8) {
			line := "<" + strconv.Itoa(i) + "é>"
			stored, plain = append(stored, line+[]string{"\n", "\r\n", "\r"}[random.IntN(3)]), append(plain, line)
		}
		at := random.IntN(len(plain))
		before := strings.Join(plain[random.IntN(at+1):at+1+random.IntN(len(plain)-at)], "\n")
		f.save("f.txt", strings.Join(stored, ""))
		f.expect("edit", edit("f.txt", before, strings.Replace(before, plain[at], "new", 1)), "Edited")
		f.holds("f.txt", strings.Replace(strings.Join(stored, ""), plain[at], "new", 1))
	}
}

func TestARefusedEditExplainsAndWritesNothing(t *testing.T) {
	const source = "func a() {\n\treturn total + 1\n}\n\nfunc b() {\n\treturn total + 1\n}\n"
	f := setup(t, files{"f.go": source, "latin.txt": "caf\xe9\n", ".env": "TOKEN=hunter2\n", "s.py": "if a:\n    b\nc\n"})
	f.expect("edit", edit("f.go", "return total + 1", "x"), "more than once", "lines 2, 6")
	f.expect("edit", edit("f.go", "    return total + 1", "x"), "more than once", "lines 2, 6")
	f.expect("edit", edit("f.go", "func b() {\n\treturn sum + 1", "x"), "nearest match", "func b()", "total + 1", "!func a()")
	f.expect("edit", edit("f.go", "5 func b() {", "x"), "line numbers")
	f.expect("edit", edit("f.go", "something else entirely", "x"), "Nothing there is like it")
	f.expect("edit", edit("f.go", "func b() {\n\treturn 0", "func b() {\n\treturn total + 1"), "already at line 5")
	f.expect("edit", edit("f.go", "func a", "func a"), "the same")
	f.expect("edit", edit("f.go", "", "x"), "use write")
	f.expect("edit", edit("f.go", "func a", "\x00"), "NUL")
	f.expect("edit", args{"path": "f.go", "old_text": "func a"}, "new_text is missing")
	f.expect("edit", edit("absent.go", "a", "b"), "does not exist")
	f.expect("edit", edit("latin.txt", "caf", "設定"), "Windows-1252")
	f.expect("edit", edit(".env", "TOKEN=hunter", "TOKEN=hunter"), "!hunter2")
	f.expect("edit", edit(".env", "TOKEN=hunter3", "x"), "not in .env", "!hunter2")
	f.expect("edit", edit("s.py", "if a:\n  b\n  c", "x"), "nearest match")
	f.must(os.Chmod(f.path("f.go"), 0o444))
	f.expect("edit", edit("f.go", "func a", "func c"), "read-only")
	f.holds("f.go", source)
	f.holds("latin.txt", "caf\xe9\n")
}

func TestAnEditKeepsTheModeAndTheLink(t *testing.T) {
	f := setup(t, files{"run.sh": "echo a\n"})
	f.must(os.Chmod(f.path("run.sh"), 0o751))
	f.must(os.Symlink(f.path("run.sh"), f.path("link")))
	f.expect("edit", edit("link", "echo a", "echo b"), "Edited run.sh, line 1")
	f.holds("link", "echo b\n")
	if info, err := os.Stat(f.path("run.sh")); err != nil || info.Mode() != 0o751 {
		t.Errorf("mode: %v, %v", info, err)
	}
	f.expect("find", args{}, "!.lode-")
}

func TestWrite(t *testing.T) {
	f := setup(t, files{"dos.txt": "\xef\xbb\xbfa\r\nb\r\n"})
	f.expect("write", args{"path": "new/dir/a.txt", "content": "one\n"}, "Created new/dir/a.txt (1 line)")
	f.expect("write", args{"path": "new/dir/a.txt", "content": "two\n"}, "Replaced")
	f.expect("write", args{"path": "new/dir/a.txt", "content": "more", "append": true}, `no argument "append"`)
	f.expect("write", args{"path": "new/dir", "content": "x"}, "is a folder")
	f.expect("write", args{"path": "new/dir/a.txt/b", "content": "x"}, "not a directory")
	f.holds("new/dir/a.txt", "two\n")
	f.expect("write", args{"path": "__init__.py", "content": ""}, "Created")

	f.expect("write", args{"path": "dos.txt", "content": "a\nc\nd\n"}, "have not read it")
	f.expect("read", args{"path": "dos.txt"}, "!\r")
	f.expect("write", args{"path": "dos.txt", "content": "a\nc\nd\n"}, "Replaced")
	f.holds("dos.txt", "\xef\xbb\xbfa\r\nc\r\nd\r\n")
}

func TestTheUsersChangeIsNeverOverwritten(t *testing.T) {
	f := setup(t, files{"f.txt": "a\nb\nc\n"})
	replace := args{"path": "f.txt", "content": "mine\n"}
	f.expect("read", args{"path": "f.txt"}, "c")
	f.save("f.txt", "a\nb\nuser\n")
	f.expect("write", replace, "has changed since you saw it")
	f.expect("read", args{"path": "f.txt", "end_line": 1}, "!user")
	f.expect("write", replace, "you have not seen line 3")
	f.expect("edit", edit("f.txt", "a", "A"), "Edited")
	f.expect("write", replace, "you have not seen")
	f.holds("f.txt", "A\nb\nuser\n")
	f.expect("read", args{"path": "f.txt"}, "user")
	f.expect("write", replace, "Replaced")

	for _, name := range []string{"f.txt", "new.txt"} {
		action, err := f.prepare("write", args{"path": name, "content": "again\n"})
		f.must(err)
		f.save(name, "saved while the approval was pending\n")
		if _, err := action.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "changed on disk") {
			t.Errorf("%s: got %v", name, err)
		}
		f.holds(name, "saved while the approval was pending\n")
	}
}

func TestAMissingFileNamesItsLookalikes(t *testing.T) {
	f := setup(t, files{"lib/response.js": "x\n", "lib/a.js": "x\n", "README.md": "x\n"})
	f.expect("read", args{"path": "lib/respons.js"}, "does not exist, but there is lib/response.js.")
	f.expect("edit", edit("lib/response.ts", "x", "y"), "but there is lib/response.js.")
	f.expect("grep", args{"pattern": "x", "path": "readme"}, "but there is README.md.")
	f.expect("read", args{"path": "lib/b.js"}, "does not exist. Use find")
	f.expect("read", args{"path": "src/response.js"}, "does not exist. Use find")
}
