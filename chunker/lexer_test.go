package chunker

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

// In each source, every "yes" is code, and every "no" is in a comment or a literal.
func TestCodeKeepsOnlyCode(t *testing.T) {
	for path, src := range map[string]string{
		"a.go":    "yes // no\n/* no */ yes(\"no\\\"no\", '\"', `no\\`, yes)",
		"a.py":    "yes # no\n'''no\n'no''' f\"no{yes['no']:no}{{no}}\" r'no\\'no' yes if'{no}' else yes",
		"a.ts":    "yes(/no'[/]no/g, yes / yes / yes, `no${yes(`no${yes}`)}no`) // no\nlet a = <yes>yes; yes! / yes / 2",
		"a.tsx":   "f = <yes,>(yes) => <yes.yes yes=\"no\" yes={yes('no')}>no's // no {yes && <yes/>}</yes.yes>; yes < yes",
		"a.vue":   "<p @a=\"yes\">it's {{ yes }}</p><!-- no -->\n<script>yes('no') // no\n</script><a href=//x>{{ yes }}</a>",
		"a.rs":    "fn yes<'a>(yes: &'a yes) { '\"'; r#\"no\"no\\\"#; /* no /* no */ no */ \"no\nno\"; yes }",
		"a.cpp":   "yes = 1'000 + yes + 1'0; R\"x(no)\"no)x\"; L'\"'; yes\n#error it's\nyes",
		"a.cs":    "yes(@\"no\\\", @\"no\"\"no\", $\"no{yes:no}\", $$\"\"\"{no}\"no{{yes}}\"\"\", yes)",
		"a.java":  "yes(\"\"\"\nno\"no\n\"\"\", '\"', yes)",
		"a.kt":    "fun `yes's`() = \"no $yes ${yes(\"no\")}\" + $$\"\"\"$no ${no}\\\"\"\"\" + yes",
		"a.scala": "yes('yes, s\"no $yes ${yes}\", \"$no\", yes)",
		"a.swift": "yes(\"no\\(yes(\"no\"))no\", #\"no\"\\(no)\"#, yes)",
		"a.dart":  "yes('no$yes', r'$no\\', yes)",
		"a.php":   "no's <?php #[yes] yes(\"no $yes {$yes->yes}\", <<<A\n no's $yes\n A, yes); // no ?> no <?= yes",
		"a.rb":    "yes(<<~A, yes) # no\n no's #{yes}\nA\nyes %w[no [no] no], /no'#{yes}/, ?', $', yes / yes / 2\n=begin\nno\n=end\nyes<<yes\nyes",
		"a.ex":    "yes ~r/no\"#{yes}/, ?\", \"\"\"\nno\"\n\"\"\", yes?(yes) # no",
		"a.lua":   "yes --[[ no\nno ]] yes([=[no]]no]=], yes[yes]) -- no",
		"a.sh":    "yes $# yes \\' 'no\\' \"no $(yes \"no\") $yes\" <<'A' # no\n$no's\nA\nyes <<< yes",
		"a.sql":   "yes \"yes's\" 'no''no' -- no\nyes",
		"a.hs":    "yes' yes' '\"' {- no {- no -} no -} yes -- no",
		"a.md":    "yes \"yes\" // yes",
	} {
		code := string(CodeOf(path, []byte(src)))
		if strings.Contains(code, "no") || strings.Count(code, "yes") != strings.Count(src, "yes") {
			t.Errorf("%s:\n%s\nbecame\n%s", path, src, code)
		}
	}
}

func TestCodeKeepsOffsetsAndLinesOfAnySource(t *testing.T) {
	pieces := strings.Split("\"|'|`|\"\"\"|\\|\n| |{|}|(|)|[|]|${|#{|$|#|/|//|/*|*/|<|>|</|<a|<<|<<<|A|f|r|R|@|%|~|?|--|<?|?>|=|é|:", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for _, l := range languages[:len(languages)-1] {
		path := "a" + strings.Fields(l.files)[0]
		for range 1000 {
			var src []byte
			for range random.IntN(14) {
				src = append(src, pieces[random.IntN(len(pieces))]...)
			}
			code := CodeOf(path, src)
			if len(code) != len(src) || bytes.Count(code, []byte("\n")) != bytes.Count(src, []byte("\n")) {
				t.Fatalf("%s: %q became %q", path, src, code)
			}
		}
	}
}
