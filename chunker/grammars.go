package chunker

import (
	"github.com/smacker/go-tree-sitter/bash"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/elixir"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/kotlin"
	"github.com/smacker/go-tree-sitter/lua"
	"github.com/smacker/go-tree-sitter/php"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/ruby"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/scala"
	"github.com/smacker/go-tree-sitter/swift"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

type defs = map[string]definer

var (
	goSyntax = &syntax{
		grammar: golang.GetLanguage,
		defs: defs{
			"function_declaration": named(Function), "method_declaration": named(Method), "method_elem": named(Function),
			"type_spec": named(Type), "type_alias": named(Type), "const_spec": named(Variable), "var_spec": named(Variable),
		},
		within: "type_declaration const_declaration var_declaration var_spec_list interface_type",
	}

	pythonSyntax = &syntax{
		grammar: python.GetLanguage,
		defs:    defs{"function_definition": named(Function), "class_definition": named(Type), "assignment": assigned("identifier")},
		within:  "block expression_statement if_statement",
		wraps:   "decorated_definition",
	}

	scriptDefs = defs{
		"function_declaration": named(Function), "generator_function_declaration": named(Function), "function_signature": named(Prototype),
		"method_definition": named(Function), "method_signature": named(Function), "abstract_method_signature": named(Function),
		"class_declaration": named(Type), "abstract_class_declaration": named(Type), "class": named(Type),
		"interface_declaration": named(Type), "type_alias_declaration": named(Type), "enum_declaration": named(Type),
		"internal_module": named(Module), "function_expression": named(Function), "arrow_function": anonymous,
		"variable_declarator": scriptBinding("name", "value", Variable), "assignment_expression": scriptBinding("left", "right", ""),
		"pair": scriptBinding("key", "value", ""), "field_definition": scriptBinding("property", "value", ""),
		"public_field_definition": scriptBinding("name", "value", ""), "call_expression": scriptTest,
	}
	scriptWraps  = "export_statement expression_statement"
	scriptWithin = "class_body interface_body statement_block lexical_declaration variable_declaration " +
		"variable_declarator assignment_expression call_expression arguments parenthesized_expression unary_expression " +
		"function_expression arrow_function object pair return_statement if_statement ambient_declaration as_expression " +
		"satisfies_expression non_null_expression type_assertion new_expression await_expression member_expression array spread_element " +
		"ternary_expression binary_expression sequence_expression else_clause try_statement module field_definition public_field_definition"

	javascriptSyntax = &syntax{grammar: javascript.GetLanguage, defs: scriptDefs, within: scriptWithin, wraps: scriptWraps, closures: true}
	typescriptSyntax = &syntax{grammar: typescript.GetLanguage, defs: scriptDefs, within: scriptWithin, wraps: scriptWraps, leads: "decorator", closures: true}
	tsxSyntax        = &syntax{grammar: tsx.GetLanguage, defs: scriptDefs, within: scriptWithin, wraps: scriptWraps, leads: "decorator", closures: true}

	rustSyntax = &syntax{
		grammar: rust.GetLanguage,
		defs: defs{
			"function_item": named(Function), "function_signature_item": named(Function), "macro_definition": named(Macro),
			"struct_item": named(Type), "enum_item": named(Type), "union_item": named(Type), "trait_item": named(Type), "type_item": named(Type),
			"const_item": named(Variable), "static_item": named(Variable), "mod_item": withBody(Module), "impl_item": rustImpl,
		},
		within: "declaration_list",
		leads:  "attribute_item",
	}

	javaSyntax = &syntax{
		grammar: java.GetLanguage,
		defs: defs{
			"method_declaration": named(Function), "constructor_declaration": named(Function), "class_declaration": named(Type),
			"interface_declaration": named(Type), "enum_declaration": named(Type), "record_declaration": named(Type),
			"annotation_type_declaration": named(Type), "field_declaration": javaField, "constant_declaration": javaField,
			"compact_constructor_declaration": named(Function),
		},
		within: "class_body interface_body enum_body enum_body_declarations",
	}

	kotlinSyntax = &syntax{
		grammar: kotlin.GetLanguage,
		defs: defs{
			"function_declaration": namedByChild(Function, "simple_identifier"), "class_declaration": namedByChild(Type, "type_identifier"),
			"object_declaration": namedByChild(Type, "type_identifier"), "type_alias": namedByChild(Type, "type_identifier"),
			"secondary_constructor": namedByChild(Function, "constructor"), "property_declaration": kotlinProperty,
		},
		within: "class_body enum_class_body companion_object",
		hazard: overflowsKotlinStrings,
	}

	scalaSyntax = &syntax{
		grammar: scala.GetLanguage,
		defs: defs{
			"function_definition": named(Function), "function_declaration": named(Function), "class_definition": named(Type),
			"object_definition": named(Type), "trait_definition": named(Type), "enum_definition": named(Type), "type_definition": named(Type),
			"package_object": named(Module), "given_definition": scalaGiven, "val_definition": namedByChild(Variable, "identifier"),
			"val_declaration": named(Variable),
		},
		within: "template_body with_template_body enum_body package_clause extension_definition",
	}

	cDefs = defs{
		"function_definition": cFunction, "declaration": cDeclaration, "field_declaration": cMember, "type_definition": cTypedef,
		"struct_specifier": withBody(Type), "union_specifier": withBody(Type), "enum_specifier": withBody(Type), "class_specifier": withBody(Type),
		"alias_declaration": named(Type), "concept_definition": named(Type),
	}
	cWithin = "field_declaration_list declaration field_declaration function_definition compound_statement labeled_statement"

	cSyntax   = &syntax{grammar: c.GetLanguage, defs: cDefs, within: cWithin}
	cppSyntax = &syntax{grammar: cpp.GetLanguage, defs: cDefs, within: cWithin, wraps: "template_declaration"}

	csharpSyntax = &syntax{
		grammar: csharp.GetLanguage,
		defs: defs{
			"method_declaration": named(Function), "constructor_declaration": named(Function), "property_declaration": named(Variable),
			"class_declaration": named(Type), "struct_declaration": named(Type), "interface_declaration": named(Type),
			"enum_declaration": named(Type), "record_declaration": named(Type), "delegate_declaration": named(Type),
			"local_function_statement": named(Function),
		},
		within: "declaration_list global_statement",
	}

	rubySyntax = &syntax{
		grammar: ruby.GetLanguage,
		defs: defs{
			"method": named(Function), "singleton_method": named(Function), "class": named(Type), "module": named(Module),
			"assignment": rubyConstant,
		},
		within: "body_statement singleton_class call argument_list do_block block block_body assignment begin rescue ensure " +
			"if unless then elsif else case when if_modifier unless_modifier",
		prepare: limitRubyHeredocs,
	}

	phpSyntax = &syntax{
		grammar: php.GetLanguage,
		defs: defs{
			"function_definition": named(Function), "method_declaration": named(Function), "class_declaration": named(Type),
			"interface_declaration": named(Type), "trait_declaration": named(Type), "enum_declaration": named(Type),
			"const_element": namedByChild(Variable, "name"),
		},
		within: "declaration_list enum_declaration_list const_declaration",
	}

	swiftSyntax = &syntax{
		grammar: swift.GetLanguage,
		defs: defs{
			"function_declaration": named(Function), "protocol_function_declaration": named(Function), "property_declaration": named(Variable),
			"init_declaration": namedByChild(Function, "init"), "subscript_declaration": namedByChild(Function, "subscript"),
			"class_declaration": swiftType, "protocol_declaration": named(Type), "typealias_declaration": named(Type),
		},
		within: "class_body enum_class_body protocol_body",
	}

	elixirSyntax = &syntax{grammar: elixir.GetLanguage, defs: defs{"call": elixirCall}, within: "call do_block", leads: "unary_operator"}

	luaSyntax = &syntax{
		grammar: lua.GetLanguage,
		defs:    defs{"function_statement": named(Function), "variable_declaration": luaBinding, "field": luaBinding},
		within: "variable_declaration module_return_statement tableconstructor fieldlist field do_statement if_statement " +
			"function_call function_arguments table_argument",
		prepare: hideLuaText,
	}

	bashSyntax = &syntax{
		grammar: bash.GetLanguage, defs: defs{"function_definition": named(Function)},
		within:  "if_statement elif_clause else_clause compound_statement subshell list redirected_statement case_statement case_item",
		prepare: limitBashHeredocs,
	}
)
