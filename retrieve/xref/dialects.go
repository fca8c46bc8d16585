package xref

import "strings"

// dialect is what the resolver knows of a language. Its lists are words with spaces between.
type dialect struct {
	family string // code can use the names of its own family only
	reach  reach
	types  typeStyle

	access     string // operators that select a member
	wordBytes  string // what a name may hold besides letters, digits and _
	keywords   string // besides the common ones and those in the lists below; they neither end an operand nor name a type
	self       string // names of the enclosing type or its instance
	super      string
	declare    string // keywords that a local name follows
	imports    string // keywords that begin an import
	opens      string // those of them that bring in every name
	namespace  string // keywords that name the file's package
	mixins     string // keywords in a type's body that a base follows
	hides      string // keywords that keep a definition from other files
	labels     string // keywords whose next word refers to nothing
	primitives string // built-in types whose names a function may have too
	shapes     string // keywords of a type that others have by their methods alone

	constructor string // the name of the method that makes an instance, if not the type's own
	constructs  string // a member of every type that makes an instance
	unwrappers  string // methods that give what their receiver holds
	builtins    string // types of the language that a project may open again
	pathRoots   string // keywords that begin a path of modules
	manifest    string // the file that gives a folder a name to be imported by
	folderFiles string // the files, without extension, that stand for their folder

	assigns      bool // assigning to a name declares it, for the rest of the function
	implicitSelf bool // a bare name may be a member of the enclosing type
	mustImport   bool // a bare name that is not imported is built in
	moduleValues bool // any value may be a module, and so have a function as its member
	extensions   bool // a type can be given methods from outside
	bareCalls    bool // a call needs no brackets
	fixedArity   bool // there are no optional arguments
	macros       bool // name! is a call
	callsOnly    bool // name( is never a variable's
	valuePaths   bool // a variable may stand before ::
	seesOuter    bool // the names of the namespaces around the file's own need no import
	nestsPackage bool // a second package clause, or an import, may go on from the first
	noKeyLabels  bool // the name in `name: x` is an operand, and not a key or the name of an argument
	// isGo selects Go's syntax and its rules: what a dependency returns is none of the project's types, and a type has
	// only the members which it declares or embeds, and implements each interface whose methods it has.
	isGo bool
}

// reach says where a top-level name can be used without an import.
type reach uint8

const (
	everywhere reach = iota
	inFile
	inFolder
	inNamespace
)

type typeStyle uint8

const (
	untyped   typeStyle = iota
	typeFirst           // T name
	typeColon           // name: T
	typeAfter           // name T
)

var (
	script = &dialect{
		family: "script", reach: inFile, types: typeColon, access: ". ?.", wordBytes: "$#", self: "this", super: "super",
		primitives: "any unknown never string number bigint boolean symbol object",
		declare:    "var let const function class", imports: "import export require", manifest: "package.json",
		keywords: "new delete typeof instanceof in of as await yield try catch extends implements interface enum readonly public private protected",
		hides:    "private", shapes: "interface type", constructor: "constructor", folderFiles: "index",
		mustImport: true, moduleValues: true,
	}
	cFamily = &dialect{
		family: "c", types: typeFirst, access: ". -> ::", self: "this", namespace: "namespace", hides: "static", labels: "goto", implicitSelf: true,
		keywords: "const new delete sizeof goto co_return co_await co_yield catch class struct union enum using typename public private protected",
	}

	// plain is for the other languages, whose names are matched by spelling.
	plain  = &dialect{access: ".", moduleValues: true, implicitSelf: true, bareCalls: true}
	dashed = &dialect{wordBytes: "-", moduleValues: true, implicitSelf: true, bareCalls: true}

	dialects = map[string]*dialect{
		"go": {
			family: "go", reach: inFolder, types: typeAfter, access: ".", declare: "var const type", imports: "import",
			keywords:  "go defer range func chan struct interface goto",
			namespace: "package", manifest: "go.mod", labels: "goto", mustImport: true, fixedArity: true, isGo: true,
		},
		"python": {
			family: "python", reach: inFile, types: typeColon, access: ".", self: "self cls", super: "super",
			keywords: "elif in is not and or await yield raise assert with",
			declare:  "as def class lambda", imports: "import from", constructor: "__init__", folderFiles: "__init__",
			noKeyLabels: true, assigns: true, mustImport: true, moduleValues: true,
		},
		"javascript": script, "typescript": script, "vue": script, "svelte": script,
		"rust": {
			family: "rust", reach: inFile, types: typeColon, access: ". ::", self: "self Self", declare: "let fn struct enum",
			keywords: "match in as mut ref dyn impl const type where await move",
			imports:  "use", manifest: "Cargo.toml", folderFiles: "mod lib main", pathRoots: "crate self super", labels: "mod",
			unwrappers: "unwrap expect clone as_ref as_mut borrow borrow_mut lock await", extensions: true, macros: true,
		},
		"java": {
			family: "jvm", reach: inNamespace, types: typeFirst, access: ". ::", wordBytes: "$", self: "this", super: "super",
			keywords: "new instanceof extends implements permits throws catch assert yield interface enum public private protected",
			declare:  "class", imports: "import", namespace: "package", hides: "private",
			implicitSelf: true, fixedArity: true, callsOnly: true, valuePaths: true,
		},
		"kotlin": {
			family: "jvm", reach: inNamespace, types: typeColon, access: ". ?. ::", self: "this", super: "super",
			keywords: "when in is as catch interface out public private protected",
			declare:  "val var fun class", imports: "import", namespace: "package", hides: "private",
			valuePaths: true, implicitSelf: true, extensions: true, bareCalls: true,
		},
		"scala": {
			family: "jvm", reach: inNamespace, types: typeColon, access: ".", self: "this", super: "super",
			keywords: "new match yield extends with catch trait",
			declare:  "val var def class", imports: "import", namespace: "package",
			nestsPackage: true, seesOuter: true, valuePaths: true, implicitSelf: true, extensions: true, bareCalls: true,
		},
		"csharp": {
			family: "csharp", reach: inNamespace, types: typeFirst, access: ". ?.", self: "this", super: "base",
			keywords: "new typeof foreach in is as await catch ref out const readonly class struct interface enum public private protected " +
				"not and or when select orderby",
			imports: "using", opens: "using", namespace: "namespace", seesOuter: true, implicitSelf: true, extensions: true,
		},
		"c": cFamily, "cpp": cFamily,
		"swift": {
			family: "swift", types: typeColon, access: ". ?.", self: "self Self", super: "super", declare: "let var func",
			keywords: "in is as try await catch guard some any inout class struct enum",
			hides:    "private fileprivate", constructor: "init",
			implicitSelf: true, extensions: true, bareCalls: true,
		},
		"dart": {
			family: "dart", types: typeFirst, access: ". ?. ..", self: "this", super: "super", implicitSelf: true, moduleValues: true,
			keywords: "new const in is as await yield catch class extends implements with",
		},
		"ruby": {
			family: "ruby", access: ". &. ::", wordBytes: "@$?!", self: "self", declare: "def", mixins: "include extend prepend",
			keywords:    "elsif unless until when then in not and or yield raise class",
			constructor: "initialize", constructs: "new", builtins: "Object Kernel String Array Hash Integer Symbol",
			callsOnly: true, assigns: true, implicitSelf: true, extensions: true, bareCalls: true,
		},
		"php": {
			family: "php", reach: inNamespace, types: typeFirst, access: `-> ?-> :: \`, wordBytes: "$", self: "$this self static",
			keywords: "new const elseif foreach as instanceof and or yield echo catch class extends implements public private protected " +
				"use clone print global include include_once require require_once",
			super: "parent", declare: "function", imports: "use", namespace: "namespace", mixins: "use", hides: "private",
			constructor: "__construct", assigns: true, valuePaths: true,
		},
		"elixir": {
			family: "elixir", access: ".", wordBytes: "?!", self: "__MODULE__", imports: "alias import", opens: "import",
			keywords: "fn def defp when in not and or with unless",
			mixins:   "use behaviour", hides: "defp",
			callsOnly: true, assigns: true, implicitSelf: true, moduleValues: true, bareCalls: true,
		},
		"lua": {
			family: "lua", reach: inFile, access: ". :", self: "self", declare: "local", imports: "require",
			keywords:    "function elseif then in not and or until",
			folderFiles: "init", noKeyLabels: true, moduleValues: true, bareCalls: true,
		},
		"bash": dashed, "fish": dashed, "powershell": dashed, "lisp": dashed, "clojure": dashed,
	}
)

func dialectOf(language string) *dialect {
	if d := dialects[language]; d != nil {
		return d
	}
	return plain
}

// Words that mean the same wherever they occur.
const (
	commonKeywords = "return if else while for do switch case throw"
	functionWords  = "func function fn fun def catch"
	nulls          = "null nil None undefined"
	// qualifiers come before a type or a value, and leave its members as they are.
	qualifiers = "* & && ? ... <- mut dyn impl const readonly struct enum class typename chan await try new inout some any ref out"
	// wrappers have, or soon give, the members of their first type argument.
	wrappers = "Optional Option Result Box Rc Arc RefCell Mutex RwLock Pin Promise Task Final ClassVar Annotated Type type " +
		"Readonly Partial unique_ptr shared_ptr optional"
	anyTypes = "any Any AnyObject object Object unknown dynamic mixed auto var void self " + nulls
	// retyping lists the languages in which each assignment may give a variable another type.
	retyping = "python ruby php javascript lua"
	// glue lists the languages without a dialect that share names with others.
	glue = "assembly objc yacc cython groovy"
	// genericPackages are those of Go that give back what they are given.
	genericPackages = "slices maps cmp iter sync atomic lo unique weak"
)

// has reports whether word is one of a list's.
func has(list, word string) bool {
	for from := 0; word != ""; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
	return false
}
