package highlight

import (
	"bytes"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// lexicon is enough of a language to colour it without a grammar. Its lists are space-separated.
type lexicon struct {
	languages string
	comments  string // what begins one that runs to the end of the line
	blocks    string // pairs that begin and end a comment
	long      string // quotes that may span lines
	quotes    string // the bytes that quote within a line
	keywords  string
	anyCase   bool
	keys      string // the bytes that may follow a key
	tags      bool
	calls     bool // a word before a bracket is a function, and a word in CamelCase a type
}

const (
	commonWords = "if else for while return break continue "
	cWords      = commonWords + "do switch case default struct enum const static class new try catch throw public private protected "
	scriptWords = cWords + "function let var import export from async await extends implements interface typeof instanceof finally this yield of in "
	constants   = "true false nil null None True False NULL undefined nullptr"
	basicTypes  = "int uint int32 int64 uint8 uint32 uint64 float float32 float64 double bool boolean byte rune char void long"
)

var lexicons = []lexicon{
	{languages: "go", comments: "//", blocks: "/* */", long: "`", quotes: `"'`, calls: true,
		keywords: "if else for return break continue switch case default struct const func var type import package range go defer select chan map interface"},
	{languages: "python cython gdscript nim", comments: "#", long: `""" '''`, quotes: `"'`, calls: true,
		keywords: commonWords + "def class import from as elif try except finally raise with lambda yield pass in is not and or async await assert del proc"},
	{languages: "javascript typescript vue svelte", comments: "//", blocks: "/* */ <!-- -->", long: "`", quotes: `"'`, calls: true, keywords: scriptWords},
	{languages: "rust zig gleam", comments: "//", blocks: "/* */", quotes: `"`, calls: true,
		keywords: commonWords + "fn let mut pub use mod impl trait struct enum match loop const static as in where async await self crate var try defer"},
	{languages: "ruby crystal elixir julia perl r", comments: "#", long: `"""`, quotes: `"'`, calls: true,
		keywords: commonWords + "def defp defmodule end do class module require unless elsif elseif when case begin rescue yield self function sub my use using alias import"},
	{languages: "lua", comments: "--", blocks: "--[[ ]]", quotes: `"'`, calls: true, keywords: commonWords + "local function end then do elseif repeat until in not and or"},
	{languages: "php", comments: "// #", blocks: "/* */", quotes: `"'`, calls: true, keywords: cWords + "function echo foreach as use namespace extends implements fn"},
	{languages: "bash fish powershell script", comments: "#", quotes: `"'`, keywords: "if then else elif fi for while do done case esac function export local return"},
	{languages: "sql", comments: "--", blocks: "/* */", quotes: `'`, anyCase: true, calls: true,
		keywords: "select from where insert into values update set delete create table index view alter add drop join left right inner outer on as and or not null " +
			"is in like group order by having limit offset union all distinct case when then else end primary key references default unique with exists begin commit desc asc"},
	{languages: "haskell elm purescript", comments: "--", blocks: "{- -}", quotes: `"`, keywords: "module import where let in case of if then else data type newtype class instance do deriving"},
	{languages: "ocaml fsharp pascal", comments: "//", blocks: "(* *)", quotes: `"`, keywords: "let rec in match with fun function type module open if then else begin end of"},
	{languages: "clojure lisp assembly", comments: ";", quotes: `"`, keywords: "def defn defun define defmacro let fn lambda if cond when ns"},
	{languages: "erlang", comments: "%", quotes: `"`, calls: true, keywords: "case of end fun receive after when if try catch"},
	{languages: "fortran vb", comments: "!", quotes: `"`, anyCase: true, keywords: commonWords + "then end do function subroutine sub dim as call program module"},
	{languages: "docker", comments: "#", quotes: `"'`, keywords: "FROM AS RUN CMD COPY ADD ENV ARG WORKDIR EXPOSE ENTRYPOINT USER VOLUME LABEL HEALTHCHECK"},
	{languages: "json", comments: "//", blocks: "/* */", quotes: `"`, keys: ":"},
	{languages: "yaml make graphql", comments: "#", quotes: `"'`, keys: ":"},
	{languages: "toml ini terraform nix cmake", comments: "#", long: `"""`, quotes: `"'`, keys: "="},
	{languages: "css", blocks: "/* */", quotes: `"'`, keys: ":"},
	{languages: "html xml", blocks: "<!-- -->", quotes: `"`, keys: "=", tags: true},
	// The last is for any other code.
	{languages: "gradle", comments: "//", blocks: "/* */", long: `"""`, quotes: `"'`, calls: true,
		keywords: cWords + "import package namespace using template typedef extends implements interface final override func fun def val var let this message service rpc"},
}

func lexiconOf(language string) *lexicon {
	for i := range lexicons {
		if listed(lexicons[i].languages, language) {
			return &lexicons[i]
		}
	}
	if chunker.ClassOf(language) == chunker.Code {
		return &lexicons[len(lexicons)-1]
	}
	return nil
}

func (l *lexicon) scan(src []byte, parts []Syntax) {
	s := lexer{l, src, strings.Fields(l.blocks), strings.Fields(l.long), strings.Fields(l.comments)}
	for at := 0; at < len(src); {
		end, part := s.token(at)
		for ; at < end; at++ {
			parts[at] = part
		}
	}
}

type lexer struct {
	*lexicon
	src                    []byte
	blocks, long, comments []string
}

func (s *lexer) token(at int) (end int, part Syntax) {
	src, before := s.src, byte('\n')
	if at > 0 {
		before = src[at-1]
	}
	if chunker.IsWordByte(src[at]) {
		return s.word(at, before)
	}
	opens := func(mark string) bool { return bytes.HasPrefix(src[at:], []byte(mark)) }
	for i := 0; i < len(s.blocks); i += 2 {
		if opens(s.blocks[i]) {
			return s.past(at+len(s.blocks[i]), s.blocks[i+1]), Comment
		}
	}
	for _, quote := range s.long {
		if opens(quote) {
			return s.past(at+len(quote), quote), String
		}
	}
	if slices.ContainsFunc(s.comments, opens) && (before <= ' ' || src[at] != '#' && before != ':') { // not $# or http://
		if n := bytes.IndexByte(src[at:], '\n'); n >= 0 {
			return at + n, Comment
		}
		return len(src), Comment
	}
	if quote := src[at]; strings.IndexByte(s.quotes, quote) >= 0 && (quote == '"' || s.calls || !chunker.IsWordByte(before)) { // not don't
		for end = at + 1; end < len(src) && src[end] != '\n' && src[end] != quote; end++ {
			if src[end] == '\\' {
				end++
			}
		}
		if end < len(src) && src[end] == quote {
			end++
		}
		end = min(end, len(src))
		if s.isKey(end) {
			return end, Key
		}
		return end, String
	}
	return at + 1, Plain
}

// past finds the end of closer, or else of the source.
func (s *lexer) past(from int, closer string) int {
	if n := bytes.Index(s.src[from:], []byte(closer)); n >= 0 {
		return from + n + len(closer)
	}
	return len(s.src)
}

func (s *lexer) isKey(end int) bool {
	rest := bytes.TrimLeft(s.src[end:], " ")
	return len(rest) > 0 && strings.IndexByte(s.keys, rest[0]) >= 0 &&
		(rest[0] != ':' || len(rest) == 1 || rest[1] <= ' ' || !chunker.IsWordByte(s.src[end-1]))
}

func (s *lexer) word(at int, before byte) (end int, part Syntax) {
	src, number := s.src, s.src[at] <= '9'
	for end = at; end < len(src) && (chunker.IsWordByte(src[end]) || src[end] == '-' && s.keys != "" ||
		src[end] == '.' && (s.keys != "" || number && end+1 < len(src) && src[end+1] >= '0' && src[end+1] <= '9')); {
		end++
	}
	word := string(src[at:end])
	if s.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case s.tags && (before == '<' || bytes.HasSuffix(src[:at], []byte("</"))):
		return end, Keyword
	case s.isKey(end):
		return end, Key
	case s.tags:
	case before != '.' && listed(s.keywords, word):
		return end, Keyword
	case number || listed(constants, word):
		return end, Constant
	case !s.calls:
	case listed(basicTypes, word):
		return end, TypeName
	case end < len(src) && src[end] == '(':
		return end, FunctionName
	case s.languages != "go" && word[0] >= 'A' && word[0] <= 'Z' && strings.ToUpper(word) != word: // Go's capitals say only what is exported
		return end, TypeName
	}
	return end, Plain
}
