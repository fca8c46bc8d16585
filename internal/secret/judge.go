package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/lode/lode/internal/text/words"
)

// role is what a name says of the value that it is given.
type role int

const (
	unknownRole  role = iota
	settingRole       // DB_HOST, token_url: it describes something
	hintRole          // key, token, salt: code gives these names to much else
	keyRole           // api_key, client_secret, NPM_TOKEN
	passwordRole      // its value may be any word
)

const (
	digits = "0123456789"

	settingWords = `name names host hostname port url uri endpoint domain origin origins path file dir folder env environment mode
		level region zone bucket model version type kind user username email from id arn ref field header label title prefix suffix
		format pattern regex length size timeout ttl expiry hash digest sha checksum algorithm driver database db schema module app
		image tag locale timezone tz queue command args method provider error message`

	// fillerWords make up the values that stand in for a secret in examples and tests, and the types and variables of code.
	fillerWords = `a an the my your our some any no not is to be me it in of for here goes this that new old other another very
		super top test testing tests dummy fake mock stub sample example placeholder demo default dev development local insecure
		change changeme changeit changethis replace replaceme insert enter put set todo tbd fixme redacted hidden masked removed
		pass password passwd passphrase pwd pw secret secrets token key apikey api access auth bearer client private refresh
		session jwt credential credentials user username admin root guest postgres postgresql mysql redis mongo rabbitmq
		db database app foo bar baz qux abc abcd abcdef xyz valid invalid wrong bad good correct incorrect expired empty unused
		required optional true false null nil none undefined yes string str text bytes int number boolean bool unknown object
		value input data hashed encrypted plain mypassword mypass mysecret mytoken testpass testpassword testsecret testtoken
		supersecret topsecret newpassword oldpassword wrongpassword yourpassword sk pk rk live ghp xoxb ant proj`
)

// among reports whether word is in a list of words.
func among(word, list string) bool {
	for from := 0; word != ""; from++ {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		from += at
		if end := from + len(word); (from == 0 || list[from-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return true
		}
	}
	return false
}

// wordsOf gives the words of a name in lower case, without its digits.
func wordsOf(name string) (all []string) {
	for run := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 0x80 && !isLetter(byte(r)) }) {
		all = words.Split(all, run)
	}
	return all
}

func roleOf(name string) role {
	parts := wordsOf(name)
	for len(parts) > 1 && among(parts[len(parts)-1], "prod production live dev staging test old new base value") {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 {
		return unknownRole
	}
	last, before := parts[len(parts)-1], parts[max(len(parts)-2, 0)]
	variable := isUpper(name)
	switch {
	case among(last, settingWords), among(before, "public pub publishable page next"):
		return settingRole
	case hasSuffix(last, "password", "passwd", "passphrase"),
		among(last, "pass pwd pw") && (variable && len(parts) > 1 || among(before, "db database smtp mail admin user root store key")):
		return passwordRole
	case hasSuffix(last, "secret", "apikey", "secretkey", "accesskey", "authtoken", "accesstoken", "mnemonic"),
		last == "key" && among(before, "api access secret private signing license encryption auth master app account client"),
		last == "token" && (variable || among(before, "api access auth refresh bearer bot secret session private github")):
		return keyRole
	case among(last, "key keys token salt pepper auth authorization credential credentials pass pwd dsn"),
		variable && slices.ContainsFunc(parts, func(part string) bool { return among(part, "password passwords secret secrets token tokens key") }):
		return hintRole
	}
	return unknownRole
}

// isStandIn reports a value that is no secret under any name.
func isStandIn(value string) bool { return isReference(value) || isExample(value) }

// isReference reports a variable, a template's field, a path or a mask.
func isReference(value string) bool {
	if value == "" || isPlaceholder(value) || containsAny(value, []string{maskStart, "${", "{{"}) ||
		hasPrefix(value, "%s", "%v", "%q", "%(", "#{", "../", `\(`, `\u`, `\x`) {
		return true
	}
	first, last := value[0], value[len(value)-1]
	return first == '{' && last == '}' || first == '%' && last == '%' || first == '[' && last == ']' ||
		first == '$' && isIdentifier(value[1:]) && !strings.ContainsAny(value, digits)
}

// isExample reports a value such as changeme, test-token-123 or sk-xxxxxxxx.
func isExample(value string) bool {
	const counting = "01234567890"
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return r < '0' || r > '9' }) {
		if !strings.Contains(counting, run) && strings.Trim(run, "0") != "" {
			return false
		}
	}
	parts := wordsOf(value)
	isOwn := func(part string) bool { return strings.Trim(part, "x") != "" && !among(part, fillerWords) }
	return len(parts) <= 8 && !slices.ContainsFunc(parts, isOwn)
}

// isOpaque reports a value that was not written to be read as a name.
func isOpaque(value string) bool {
	mixed := strings.ContainsAny(value, digits) && strings.ContainsFunc(value, unicode.IsLetter)
	return len(value) >= 8 && !strings.ContainsAny(value, " \t") && (mixed || isRandom(value))
}

// isGenerated reports a value that a program made up: random characters, hex digits or a UUID.
func isGenerated(value string) bool {
	return isRandom(value) || len(value) >= 24 && strings.Trim(value, digits+"abcdefABCDEF-") == "" && entropy(value) > 2.8
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func isAlphanumeric(b byte) bool { return isLetter(b) || '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return isAlphanumeric(b) || b == '_' }

func isNameByte(b byte) bool { return isWordByte(b) || b == '-' || b == '.' }

// isUpper reports a name in the style of an environment variable.
func isUpper(name string) bool {
	return name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"+digits) == ""
}

// isIdentifier also takes a chain of selectors, such as config.db.password.
func isIdentifier(text string) bool {
	return text != "" && (isLetter(text[0]) || text[0] == '_') &&
		!strings.ContainsFunc(text, func(r rune) bool { return r >= 0x80 || !isWordByte(byte(r)) && r != '.' })
}
