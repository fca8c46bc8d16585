package index_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

func TestEncodingsAndLineEndsGiveTheSameResults(t *testing.T) {
	code := func(comment string) string { return source(1, 3) + "# " + comment + "\ndef walrus():\n    return 1\n" }
	french, nihongo := code("durée écoulée"), code("設定ファイルを読み込む")
	encoded := func(e encoding.Encoding, text string) string {
		raw, err := e.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return raw
	}
	for name, c := range map[string]struct{ clean, saved, query string }{
		"CRLF":             {french, strings.ReplaceAll(french, "\n", "\r\n"), "walrus"},
		"CR":               {french, strings.ReplaceAll(french, "\n", "\r"), "walrus"},
		"BOM":              {french, "\ufeff" + french, "value"},
		"no final newline": {french, strings.TrimSuffix(french, "\n"), "walrus"},
		"UTF-16LE":         {french, encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), french), "durée"},
		"UTF-16BE, no BOM": {french, encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), french), "durée"},
		"Latin-1":          {french, encoded(charmap.ISO8859_1, french), "durée"},
		"Shift-JIS":        {nihongo, encoded(japanese.ShiftJIS, nihongo), "ファイル"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newFolder(t, files{"a.py": c.clean})
			want := p.search(c.query)
			if len(want) == 0 {
				t.Fatal("nothing found in the clean file")
			}
			p.write(files{"a.py": c.saved})
			p.equal("results", p.search(c.query), want)
		})
	}
}

func TestNamesAndWordsBeyondASCII(t *testing.T) {
	odd := []string{"two words.txt", "line\nbreak.txt", "tab\t\"quote\".txt", "-dash.txt", `back\slash.txt`, ":(glob)*.txt"}
	content := walruses(odd...)
	content["配置/读取.py"] = "# 从磁盘加载缓存\n"
	content["résumé.py"] = "# Größe prüfen, naïve façade\n"
	content["ru.py"] = "# Загрузить настройки\n"
	content["ko.py"] = "# 설정을 불러온다\n"
	inAndOutOfGit(t, content, func(p project) {
		p.finds("walrus", odd...)
		for query, path := range (files{
			"加载缓存": "配置/读取.py", "读取": "配置/读取.py", "盘": "配置/读取.py", "настройки": "ru.py", "ЗАГРУЗИТЬ": "ru.py", "설정": "ko.py",
			"resume": "résumé.py", "prüfen": "résumé.py", "pru\u0308fen": "résumé.py", "facade": "résumé.py",
		}) {
			p.finds(query, path)
		}
	})
}

func TestHostileSourcesAreFoundAnyway(t *testing.T) {
	p := newFolder(t, files{
		"broken.go":   "func ( {{ walrus\n",
		"conflict.py": "<<<<<<< ours\nx = 1\n=======\nx = walrus\n>>>>>>> theirs\n",
		"nested.js":   "x = " + strings.Repeat("[", 10_000) + "walrus" + strings.Repeat("]", 10_000),
		"line.txt":    strings.Repeat("語", 300_000) + "walrus",
		"long.go":     "package a\nfunc f() {\n" + strings.Repeat("\tstep()\n", 20_000) + "\twalrus()\n}\n",
	})
	p.finds("walrus", "broken.go", "conflict.py", "nested.js", "line.txt", "long.go")
	for _, r := range p.search("walrus") {
		if !utf8.ValidString(r.Text) || !strings.Contains(r.Text, "walrus") || len(r.Text) > 4000 {
			t.Errorf("%s: %.80q", r.Path, r.Text)
		}
	}
}
