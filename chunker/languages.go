package chunker

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
)

// Class is the broad use of a language.
type Class uint8

// The classes of language.
const (
	Other  Class = iota // markup, styles, data and text of no known kind
	Code                // programs
	Prose               // documentation
	Config              // settings and build files
)

type language struct {
	name        string
	class       Class
	files       string // endings, whole names and #!interpreters, in lower case
	syntax      *syntax
	skim        func(*skimmer) // takes out what the syntax need not see
	patterns    []pattern      // for what neither the syntax nor the skimmer finds
	hasScripts  bool           // in script elements, as a web component has
	headingMark byte
}

var (
	plainText = &language{name: "text", patterns: keywordPatterns}
	notebook  = &language{name: "jupyter", class: Code, files: ".ipynb"}

	languages = []*language{
		{name: "go", class: Code, files: ".go", syntax: goSyntax, skim: goLayout.skim},
		{name: "python", class: Code, files: ".py .pyi .pyw .bzl .star sconstruct sconscript #!python #!uv", syntax: pythonSyntax, skim: skimPython, patterns: keywordPatterns},
		{name: "javascript", class: Code, files: ".js .mjs .cjs .jsx #!node #!deno #!bun", syntax: javascriptSyntax, skim: scriptLayout.skim},
		{name: "typescript", class: Code, files: ".ts .mts .cts #!ts-node #!tsx", syntax: typescriptSyntax, skim: scriptLayout.skim},
		{name: "typescript", class: Code, files: ".tsx", syntax: tsxSyntax, skim: scriptLayout.skim},
		{name: "rust", class: Code, files: ".rs", syntax: rustSyntax, skim: rustLayout.skim},
		{name: "java", class: Code, files: ".java", syntax: javaSyntax, skim: javaLayout.skim},
		{name: "kotlin", class: Code, files: ".kt .kts", syntax: kotlinSyntax, skim: kotlinLayout.skim},
		{name: "scala", class: Code, files: ".scala .sc .sbt", syntax: scalaSyntax, skim: scalaLayout.skim},
		{name: "c", class: Code, files: ".c .h", syntax: cSyntax, skim: cLayout.skim},
		{name: "cpp", class: Code, files: ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .inl .tpp .cu .cuh .ino .cppm .ixx", syntax: cppSyntax, skim: cppLayout.skim},
		{name: "csharp", class: Code, files: ".cs .csx", syntax: csharpSyntax, skim: csharpLayout.skim},
		{name: "ruby", class: Code, files: ".rb .rake .gemspec .ru .podspec rakefile gemfile podfile fastfile vagrantfile #!ruby", syntax: rubySyntax, skim: skimToEnd("def it specify", ""), patterns: keywordPatterns},
		{name: "php", class: Code, files: ".php .phtml #!php", syntax: phpSyntax, skim: phpLayout.skimPHP},
		{name: "swift", class: Code, files: ".swift #!swift", syntax: swiftSyntax, skim: swiftLayout.skim},
		{name: "elixir", class: Code, files: ".ex .exs #!elixir", syntax: elixirSyntax, skim: skimToEnd("def defp defmacro test", " do"), patterns: keywordPatterns},
		{name: "lua", class: Code, files: ".lua .rockspec #!lua #!luajit", syntax: luaSyntax, skim: skimToEnd("function", ")"), patterns: keywordPatterns},
		{name: "bash", class: Code, files: ".sh .bash .bats .zsh .ksh .bashrc .zshrc .profile pkgbuild #!sh #!bash #!zsh #!ksh #!dash #!bats", syntax: bashSyntax, patterns: shellPatterns},

		{name: "haskell", class: Code, files: ".hs .lhs .hsc #!runghc #!stack", patterns: haskellPatterns},
		{name: "elm", class: Code, files: ".elm", patterns: haskellPatterns},
		{name: "purescript", class: Code, files: ".purs", patterns: haskellPatterns},
		{name: "zig", class: Code, files: ".zig", patterns: zigPatterns},
		{name: "dart", class: Code, files: ".dart", skim: dartLayout.skim},
		{name: "d", class: Code, files: ".d", patterns: cLikePatterns},
		{name: "groovy", class: Code, files: ".groovy jenkinsfile #!groovy", patterns: cLikePatterns},
		{name: "shader", class: Code, files: ".glsl .hlsl .wgsl .vert .frag .metal", patterns: cLikePatterns},
		{name: "yacc", class: Code, files: ".y .l .yy .ll", patterns: cLikePatterns},
		{name: "objc", class: Code, files: ".m .mm", patterns: objcPatterns},
		{name: "ocaml", class: Code, files: ".ml .mli", patterns: mlPatterns},
		{name: "fsharp", class: Code, files: ".fs .fsi .fsx", patterns: mlPatterns},
		{name: "clojure", class: Code, files: ".clj .cljs .cljc #!bb", patterns: lispPatterns},
		{name: "lisp", class: Code, files: ".lisp .el .scm .rkt .fnl", patterns: lispPatterns},
		{name: "erlang", class: Code, files: ".erl .hrl #!escript", patterns: erlangPatterns},
		{name: "r", class: Code, files: ".r #!rscript", patterns: rPatterns},
		{name: "sql", class: Code, files: ".sql .ddl .psql .pgsql .plsql .pks .pkb", skim: findSQLObjects},
		{name: "powershell", class: Code, files: ".ps1 .psm1 #!pwsh", patterns: shellPatterns},
		{name: "fish", class: Code, files: ".fish #!fish", patterns: shellPatterns},
		{name: "assembly", class: Code, files: ".s .asm", patterns: asmPatterns},
		{name: "fortran", class: Code, files: ".f .f90 .f95", patterns: fortranPatterns},
		{name: "pascal", class: Code, files: ".pas .adb .ads", patterns: fortranPatterns},
		{name: "vb", class: Code, files: ".vb .bas", patterns: fortranPatterns},
		{name: "cython", class: Code, files: ".pyx .pxd", patterns: keywordPatterns},
		{name: "perl", class: Code, files: ".pl .pm .t #!perl", patterns: keywordPatterns},
		{name: "julia", class: Code, files: ".jl #!julia", patterns: keywordPatterns},
		{name: "nim", class: Code, files: ".nim", patterns: keywordPatterns},
		{name: "crystal", class: Code, files: ".cr", patterns: keywordPatterns},
		{name: "gleam", class: Code, files: ".gleam", patterns: keywordPatterns},
		{name: "gdscript", class: Code, files: ".gd", patterns: keywordPatterns},
		{name: "solidity", class: Code, files: ".sol", patterns: keywordPatterns},
		{name: "vue", class: Code, files: ".vue", hasScripts: true},
		{name: "svelte", class: Code, files: ".svelte .astro", hasScripts: true, patterns: sveltePatterns},
		{name: "protobuf", class: Code, files: ".proto .thrift", patterns: keywordPatterns},
		{name: "graphql", class: Code, files: ".graphql .gql", patterns: keywordPatterns},
		{name: "script", class: Code, files: ".awk .tcl .vim .jq .bat .cmd .coffee #!", patterns: keywordPatterns},

		{name: "markdown", class: Prose, files: ".md .markdown .mdx .mdown .qmd .rmd", headingMark: '#'},
		{name: "rst", class: Prose, files: ".rst .txt .rdoc .pod .man .tex readme license changelog changes news authors contributing notice"},
		{name: "asciidoc", class: Prose, files: ".adoc .asciidoc", headingMark: '='},
		{name: "org", class: Prose, files: ".org", headingMark: '*'},

		{name: "make", class: Config, files: ".mk .am makefile gnumakefile justfile", patterns: makePatterns},
		{name: "cmake", class: Config, files: ".cmake cmakelists.txt"},
		{name: "gradle", class: Config, files: ".gradle"},
		{name: "docker", class: Config, files: ".dockerfile dockerfile containerfile"},
		{name: "terraform", class: Config, files: ".tf .hcl", patterns: hclPatterns},
		{name: "nix", class: Config, files: ".nix"},
		{name: "yaml", class: Config, files: ".yml .yaml"},
		{name: "toml", class: Config, files: ".toml"},
		{name: "json", class: Config, files: ".json .jsonc .json5"},
		{name: "xml", class: Config, files: ".xml .csproj .props .targets .plist .xsd"},
		{name: "ini", class: Config, files: ".ini .cfg .conf .properties .cabal .ac .editorconfig .gitignore .gitattributes .lodeignore .env go.mod requirements.txt"},

		{name: "html", files: ".html .htm .xhtml .erb .jinja .j2 .hbs .twig .liquid"},
		{name: "css", files: ".css .scss .sass .less"},
		{name: "data", files: ".csv .tsv .jsonl .ndjson .log .svg .po .pot .dat .snap .golden"},
		notebook,
		plainText,
	}

	byFile = sync.OnceValue(func() map[string]*language {
		m := map[string]*language{}
		for _, l := range languages {
			for _, key := range strings.Fields(l.files) {
				m[key] = l
			}
		}
		return m
	})
)

// Languages lists the values of File.Language.
func Languages() []string {
	var names []string
	for _, l := range languages {
		names = append(names, l.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LanguageNamed resolves a language's name or one of its file endings, such as
// "py", to its name.
func LanguageNamed(name string) (string, bool) {
	name = strings.ToLower(name)
	if slices.Contains(Languages(), name) {
		return name, true
	}
	name = strings.NewReplacer("c#", "cs", "golang", "go", "shell", "sh").Replace(strings.TrimPrefix(name, "."))
	if l := byFile()["."+name]; l != nil {
		return l.name, true
	}
	return "", false
}

// LanguageOf tells a file's language from its name and, where that is not
// enough, from how it begins.
func LanguageOf(path string, src []byte) string { return detect(path, src).name }

// ClassOf returns the class of one of Languages.
func ClassOf(name string) Class {
	for _, l := range languages {
		if l.name == name {
			return l.class
		}
	}
	return Other
}

func detect(file string, src []byte) *language {
	known := byFile()
	name := strings.ToLower(path.Base(file))
	for _, template := range []string{".in", ".tmpl", ".dist", ".example", ".sample"} {
		name = strings.TrimSuffix(name, template)
	}
	stem, _, _ := strings.Cut(name, ".")
	switch {
	case path.Ext(name) != ".h":
	case holdsAny(src, "\n@end"):
		return known[".m"]
	case holdsAny(src, "\nnamespace ", "\ntemplate ", "\ntemplate<", "\nclass ", "\nenum class ", "std::", "public:", "\nUSTRUCT("):
		return known[".hpp"]
	}
	for _, key := range []string{name, path.Ext(name), interpreter(src)} {
		if l := known[key]; l != nil {
			return l
		}
	}
	switch {
	case bytes.HasPrefix(src, []byte("#!")):
		return known["#!"]
	case bytes.HasPrefix(src, []byte("<?php")):
		return known[".php"]
	case known[stem] != nil: // Dockerfile.dev
		return known[stem]
	}
	return plainText
}

func holdsAny(src []byte, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(src, []byte(sign)) })
}

// interpreter turns a first line such as "#!/usr/bin/env python3" into "#!python".
func interpreter(src []byte) string {
	if !bytes.HasPrefix(src, []byte("#!")) {
		return ""
	}
	line, _, _ := bytes.Cut(src[2:min(len(src), 200)], []byte("\n"))
	for _, word := range strings.Fields(strings.ToLower(string(line))) {
		word = path.Base(word)
		if word != "env" && word[0] != '-' {
			return "#!" + strings.TrimRight(word, "0123456789.")
		}
	}
	return ""
}

// fenceNames are names that people give a language, and that no file ends in.
const fenceNames = " console:sh shell-session:sh shellscript:sh terminal:sh python3:py node:js csharp:cs objective-c:m " +
	"postgres:sql postgresql:sql mysql:sql sqlite:sql jsonl:json ndjson:json svg:xml dotenv:env pwsh:ps1 "

func languageFor(name string, src []byte) *language {
	name = strings.ToLower(name)
	if _, rest, ok := strings.Cut(fenceNames, " "+name+":"); ok {
		name, _, _ = strings.Cut(rest, " ")
	}
	if lang := byFile()["."+name]; lang != nil && name != "h" {
		return lang
	}
	if known, ok := LanguageNamed(name); ok && path.Ext(name) == "" {
		return languages[slices.IndexFunc(languages, func(l *language) bool { return l.name == known })]
	}
	return detect(name, src)
}
