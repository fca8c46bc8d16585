package chunker

import (
	"slices"
	"strings"
	"sync"
)

var (
	slashes       = lineComment("//")
	hash          = lineComment("#")
	dashes        = lineComment("--")
	stars         = blockComment("/*", "*/", false)
	nestedStars   = blockComment("/*", "*/", true)
	markupComment = blockComment("<!--", "-->", false)
	double        = quote{open: `"`}.rule()
	single        = quote{open: `'`}.rule()
	longDouble    = quote{open: `"`, long: true}.rule()
	triple        = quote{open: `"""`, long: true}.rule()
	character     = rule{`'`, readCharacter}
	backtickName  = rule{"`", skipQuotedName}
	escape        = rule{`\`, func(x *lexer) bool { x.at += 2; return true }}
	wordHash      = rule{"#", func(x *lexer) bool { return strings.IndexByte(" \t\n;(", x.peek(-1)) >= 0 && hash.read(x) }}
	wordSingle    = rule{`'`, func(x *lexer) bool { return !IsWordByte(x.peek(-1)) && single.read(x) }}
	heredocBodies = rule{"\n", readHeredocs}
)

func scriptRules(more ...rule) []rule {
	template := quote{open: "`", long: true, holes: "${"}.rule()
	return append([]rule{slashes, stars, double, single, template, {"#!", hash.read}, {"/", regexpWith("")}}, more...)
}

// quotes gives the rules for several marks that quote in the same way. Those of three bytes may span lines.
func quotes(marks string, q quote) (rules []rule) {
	long := q.long
	for mark := range strings.FieldsSeq(marks) {
		q.open, q.long = mark, long || len(mark) == 3
		rules = append(rules, q.rule())
	}
	return rules
}

func dialects() []*dialect {
	return []*dialect{
		{languages: "go", rules: []rule{slashes, stars, double, single, quote{open: "`", long: true, raw: true}.rule()}},
		{languages: "python cython gdscript jupyter", rules: append(quotes(`""" ''' " '`, quote{prefixed: pythonPrefix}), hash)},
		{languages: "typescript", rules: scriptRules()},
		{languages: "javascript tsx", rules: scriptRules(rule{"<", readJSX})},
		{languages: "vue svelte", rules: scriptRules(rule{"</script", readComponentMarkup}), begin: readComponentMarkup},
		{languages: "rust", rules: []rule{
			slashes, nestedStars, character, quote{open: `"`, long: true, prefixed: rustPrefix}.rule(),
		}},
		{languages: "c cpp objc shader yacc", rules: []rule{
			slashes, stars, {`"`, readRawCppString}, double, {`'`, readCCharacter},
		}},
		{languages: "java", rules: []rule{slashes, stars, triple, double, single}},
		{languages: "csharp", rules: []rule{
			slashes, stars, {`"""`, readRawCSharpString}, quote{open: `"`, prefixed: csharpPrefix}.rule(), character,
		}},
		{languages: "kotlin", rules: []rule{
			slashes, nestedStars, character, backtickName,
			quote{open: `"""`, long: true, raw: true, holes: "${ $", prefixed: kotlinPrefix}.rule(),
			quote{open: `"`, holes: "${ $", prefixed: kotlinPrefix}.rule(),
		}},
		{languages: "scala", rules: []rule{
			slashes, nestedStars, character, backtickName,
			quote{open: `"""`, long: true, raw: true, prefixed: scalaPrefix}.rule(), quote{open: `"`, prefixed: scalaPrefix}.rule(),
		}},
		{languages: "swift", rules: append(quotes(`""" "`, quote{holes: `\(`, prefixed: swiftPrefix}),
			slashes, nestedStars, backtickName, quote{open: "#/", close: "/#", long: true, raw: true}.rule(), rule{"/", readSwiftRegexp},
		)},
		{languages: "dart", rules: append(quotes(`""" ''' " '`, quote{holes: "${ $", prefixed: dartPrefix}), slashes, nestedStars)},
		{languages: "groovy gradle", rules: slices.Concat(quotes(`""" "`, quote{holes: "${ $"}), quotes(`''' '`, quote{}), []rule{slashes, stars})},
		{languages: "php", begin: readPHPMarkup, rules: []rule{
			{"//", readPHPComment}, {"#", readPHPComment}, stars, {"?>", readPHPMarkup}, {"<<<", readPHPHeredoc},
			quote{open: `"`, long: true, holes: "{$ $"}.rule(), quote{open: `'`, long: true}.rule(),
		}},
		{languages: "ruby crystal", rules: append(quotes("\" `", quote{long: true, holes: "#{"}),
			hash, quote{open: `'`, long: true}.rule(), rule{"=begin", blockOfLines("\n=end")}, rule{"__END__\n", blockOfLines("\x00")},
			rule{"<<", heredocWith("#{")}, heredocBodies, rule{"/", regexpWith("#{")}, rule{"%", readPercentLiteral},
			rule{"?", readQuestionCharacter}, rule{"$", skipSpecialVariable},
		)},
		{languages: "elixir", rules: append(quotes(`""" ''' " '`, quote{long: true, holes: "#{"}),
			hash, rule{"~", readSigil}, rule{"?", readQuestionCharacter},
		)},
		{languages: "lua", rules: []rule{{"--[", readLongBracket}, dashes, {"[", readLongBracket}, double, single}},
		{languages: "bash", rules: []rule{
			wordHash, escape, quote{open: `"`, long: true, holes: shellHoles}.rule(), quote{open: "$'", close: "'", long: true}.rule(),
			quote{open: `'`, long: true, raw: true}.rule(), {"<<", heredocWith(shellHoles)}, heredocBodies,
		}},
		{languages: "perl", rules: []rule{
			{"$", skipSpecialVariable}, wordHash, {"=pod", blockOfLines("\n=cut")}, {"=head", blockOfLines("\n=cut")},
			quote{open: `"`, holes: "$"}.rule(), single,
		}},
		{languages: "powershell fish script", rules: []rule{
			blockComment("<#", "#>", false), wordHash, quote{open: `"`, holes: shellHoles}.rule(), wordSingle,
		}},
		{languages: "julia nim", rules: append(quotes(`""" "`, quote{holes: "$( $"}), blockComment("#=", "=#", true), hash, character)},
		{languages: "r", rules: append(quotes(`" '`, quote{long: true}), hash, backtickName)},
		{languages: "zig gleam", rules: []rule{
			slashes, double, character, {`\\`, func(x *lexer) bool { return x.take(Literal, x.find(x.at, "\n")) }},
		}},
		{languages: "sql", rules: []rule{
			dashes, stars, {"'", readSQLString}, backtickName, {`"`, skipQuotedName},
		}},
		{languages: "haskell elm purescript", rules: []rule{dashes, blockComment("{-", "-}", true), triple, double, character}},
		{languages: "ocaml fsharp", rules: []rule{
			slashes, {"(*)", func(x *lexer) bool { x.at += 3; return true }}, blockComment("(*", "*)", true), longDouble, character,
		}},
		{languages: "pascal", rules: []rule{slashes, dashes, blockComment("(*", "*)", false), double, wordSingle}},
		{languages: "clojure lisp", rules: []rule{lineComment(";"), escape, longDouble}},
		{languages: "assembly", rules: []rule{lineComment(";"), slashes, stars, double}},
		{languages: "erlang", rules: []rule{lineComment("%"), {"$", skipSpecialVariable}, longDouble, {`'`, skipQuotedName}}},
		{languages: "fortran", rules: append(quotes(`" '`, quote{raw: true}), lineComment("!"))},
		{languages: "vb", rules: append(quotes(`"`, quote{raw: true}), lineComment("'"))},
		{languages: "d solidity protobuf json", rules: []rule{slashes, stars, double, single}},
		{languages: "terraform", rules: []rule{
			hash, slashes, stars, quote{open: `"`, holes: "${"}.rule(), {"<<", heredocWith("${")}, heredocBodies,
		}},
		{languages: "nix", rules: []rule{hash, stars, quote{open: `"`, holes: "${"}.rule()}},
		{languages: "yaml make docker toml ini cmake graphql", rules: []rule{wordHash, triple, double, wordSingle}},
		{languages: "css", rules: []rule{stars, double, single}},
		{languages: "html xml", rules: []rule{markupComment, double}},
	}
}

const shellHoles = "${ $( $"

var dialectsByName = sync.OnceValue(func() map[string]*dialect {
	byName := map[string]*dialect{}
	for _, d := range dialects() {
		for name := range strings.FieldsSeq(d.languages) {
			byName[name] = d
		}
	}
	return byName
})

// dialectOf returns nil for prose and data.
func dialectOf(l *language) *dialect {
	if l.files == ".tsx" {
		return dialectsByName()["tsx"]
	}
	return dialectsByName()[l.name]
}

func pythonPrefix(prefix string, q *quote) bool {
	if len(prefix) > 2 || strings.Trim(prefix, "rbuftRBUFT") != "" || prefix == "" {
		return false
	}
	if strings.ContainsAny(prefix, "ftFT") {
		q.holes, q.formats = "{", true
	}
	return true
}

func rustPrefix(prefix string, q *quote) bool {
	letters := strings.TrimRight(prefix, "#")
	q.raw, q.close = true, `"`+prefix[len(letters):]
	return letters == "r" || letters == "br" || letters == "cr"
}

func csharpPrefix(prefix string, q *quote) bool {
	if strings.Contains(prefix, "@") {
		q.raw, q.long, q.doubled = true, true, true
	}
	if strings.Contains(prefix, "$") {
		q.holes, q.formats = "{", true
	}
	return strings.Trim(prefix, "$@") == ""
}

// kotlinPrefix is for $$"", in which it takes as many dollar signs to interpolate.
func kotlinPrefix(prefix string, q *quote) bool {
	q.holes = prefix + "{"
	return strings.Trim(prefix, "$") == ""
}

func scalaPrefix(prefix string, q *quote) bool {
	q.holes, q.raw = "${ $", q.raw || prefix == "raw"
	return true
}

func swiftPrefix(prefix string, q *quote) bool {
	q.raw, q.close, q.holes = true, q.close+prefix, `\`+prefix+"("
	return strings.Trim(prefix, "#") == ""
}

func dartPrefix(prefix string, q *quote) bool {
	q.raw, q.holes = true, ""
	return prefix == "r"
}
