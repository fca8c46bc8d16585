package chunker

var (
	goLayout = &layout{functions: "func", types: "type interface", records: "struct", variables: "var const", skips: "import", endsAtLine: true}

	scriptLayout = &layout{
		functions: "function", types: "class interface", records: "enum type", modules: "namespace", variables: "const let var",
		skips: "import", endsAtLine: true, script: true,
	}

	rustLayout = &layout{
		functions: "fn", types: "trait", records: "struct enum union type", extensions: "impl", modules: "mod",
		variables: "const static macro_rules", scopes: "extern if else", skips: "use", keywordsOnly: true, macros: openRustMacros,
	}

	javaLayout = &layout{types: "class interface enum record @interface", skips: "import package"}

	kotlinLayout = &layout{
		functions: "fun constructor", types: "class interface object", records: "typealias", variables: "val var",
		skips: "import", endsAtLine: true,
	}

	scalaLayout = &layout{
		functions: "def", types: "class trait object enum", records: "type", variables: "val var given", scopes: "package extension",
		skips: "import", operators: "def", endsAtLine: true, indents: true,
	}

	cLayout = &layout{types: "struct union", records: "enum", scopes: "extern", directives: true, macros: hideCMacros}

	cppLayout = &layout{
		types: "class struct union", records: "enum", scopes: "namespace extern", operators: "operator",
		labels: "public protected private signals slots Q_SIGNALS Q_SLOTS", directives: true, macros: hideCMacros,
	}

	csharpLayout = &layout{
		types: "class struct interface record", records: "enum", scopes: "namespace extension", skips: "using", operators: "operator",
		directives: true,
	}

	phpLayout = &layout{
		functions: "function", types: "class interface trait enum", variables: "const", scopes: "namespace if else elseif declare",
		skips: "use", keywordsOnly: true,
	}

	swiftLayout = &layout{
		functions: "func init subscript", types: "class struct enum protocol actor", records: "typealias", extensions: "extension",
		variables: "let var", operators: "func", endsAtLine: true, directives: true,
	}

	dartLayout = &layout{types: "class mixin enum", extensions: "extension", skips: "import export part typedef", operators: "operator"}
)
