package highlight

import (
	"bytes"
	"strings"

	"github.com/lode/lode/chunker"
)

// lexicon is enough of a language to colour its words without a grammar. Its lists are space-separated.
type lexicon struct {
	languages string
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
	{languages: "go", calls: true,
		keywords: "if else for return break continue switch case default struct const func var type import package range go defer select chan map interface"},
	{languages: "python cython gdscript nim", calls: true,
		keywords: commonWords + "def class import from as elif try except finally raise with lambda yield pass in is not and or async await assert del proc"},
	{languages: "javascript typescript vue svelte", calls: true, keywords: scriptWords},
	{languages: "rust zig gleam", calls: true,
		keywords: commonWords + "fn let mut pub use mod impl trait struct enum match loop const static as in where async await self crate var try defer"},
	{languages: "ruby crystal elixir julia perl r", calls: true,
		keywords: commonWords + "def defp defmodule end do class module require unless elsif elseif when case begin rescue yield self function sub my use using alias import"},
	{languages: "lua", calls: true, keywords: commonWords + "local function end then do elseif repeat until in not and or"},
	{languages: "php", calls: true, keywords: cWords + "function echo foreach as use namespace extends implements fn"},
	{languages: "bash fish powershell script", keywords: "if then else elif fi for while do done case esac function export local return"},
	{languages: "sql", anyCase: true, calls: true,
		keywords: "select from where insert into values update set delete create table index view alter add drop join left right inner outer on as and or not null " +
			"is in like group order by having limit offset union all distinct case when then else end primary key references default unique with exists begin commit desc asc"},
	{languages: "haskell elm purescript", keywords: "module import where let in case of if then else data type newtype class instance do deriving"},
	{languages: "ocaml fsharp pascal", keywords: "let rec in match with fun function type module open if then else begin end of"},
	{languages: "clojure lisp assembly", keywords: "def defn defun define defmacro let fn lambda if cond when ns"},
	{languages: "erlang", calls: true, keywords: "case of end fun receive after when if try catch"},
	{languages: "fortran vb", anyCase: true, keywords: commonWords + "then end do function subroutine sub dim as call program module"},
	{languages: "docker", keywords: "FROM AS RUN CMD COPY ADD ENV ARG WORKDIR EXPOSE ENTRYPOINT USER VOLUME LABEL HEALTHCHECK"},
	{languages: "json", keys: ":"},
	{languages: "yaml make graphql", keys: ":"},
	{languages: "toml ini terraform nix cmake", keys: "="},
	{languages: "css", keys: ":"},
	{languages: "html xml", keys: "=", tags: true},
	// The last is for any other code.
	{languages: "gradle", calls: true,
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

// scan colours the spans, and the words outside them.
func (l *lexicon) scan(src []byte, spans []chunker.Span, parts []Syntax) {
	s := lexer{l, src}
	fill := func(start, end int, part Syntax) {
		for at := start; at < end; at++ {
			parts[at] = part
		}
	}
	for _, span := range spans {
		switch {
		case span.Kind == chunker.Comment:
			fill(span.Start, span.End, Comment)
		case span.Kind == chunker.Interpolation || src[span.Start] == '<': // the grammar knows the parts of JSX
			fill(span.Start, span.End, Plain)
		case s.isKey(span.End):
			fill(span.Start, span.End, Key)
		default:
			fill(span.Start, span.End, String)
		}
	}
	for at, before := 0, byte('\n'); at < len(src); before = src[at-1] {
		end, part := at+1, parts[at]
		if part == Plain && chunker.IsWordByte(src[at]) {
			end, part = s.word(at, before)
		}
		fill(at, end, part)
		at = end
	}
}

type lexer struct {
	*lexicon
	src []byte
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
