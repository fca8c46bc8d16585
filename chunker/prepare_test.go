package chunker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const trickyGo = "package a\n" +
	"const open, tick = '{', '`'\n" +
	"var text = \"} \\\" // not a comment\"\n" +
	"var raw = `\nfunc hidden() {\n`\n" +
	"var half = 1 / 2 /* } */ // {\n" +
	"type Tight interface{ Close() error }\n" +
	"type Wide interface {\n\tTake(struct{ a int }) map[string]interface{}\n\tDrop()\n}\n" +
	"func Generic[T interface{ ~int }](f func() struct{}) {\n\tgo func() { _ = '\\'' }()\n}\n" +
	"var table = map[string]func(){\n\t\"a\": func() {},\n}\n" +
	"func (Wide) /* between */ Last() {}\n"

func TestSkimmingGoChangesNoSymbol(t *testing.T) {
	sources := map[string][]byte{"tricky": []byte(trickyGo)}
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if sources[path], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	whole := &language{syntax: goSyntax}
	for name, src := range sources {
		got, want := detect("a.go", nil).definitions(newLines(src)), whole.definitions(newLines(src))
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", name, got, want)
		}
	}
}

func TestLuaParsesDoNotDisturbEachOther(t *testing.T) {
	const src = "local a = 'it\\'s' .. \"--\"\n--[==[\nfunction commented() end ]]\n]==]\nlocal b = [[\nfunction quoted() end\n]]\n" +
		"require \"c\"\nfunction real()\n  return ('%d'):format(1) -- it's\nend\n"
	var parses sync.WaitGroup
	for _, other := range []string{"x = 'unclosed", "x = [=[unclosed", "--[[unclosed", strings.Repeat("f('a', \"b\")\n", 50)} {
		parses.Go(func() {
			for range 50 {
				Parse("other.lua", []byte(other))
				if got := outline(Parse("a.lua", []byte(src))); got != "lua\nfunction real 9 9 11\n" {
					t.Errorf("after %.20q:\n%s", other, got)
					return
				}
			}
		})
	}
	parses.Wait()
}
