package secret

import (
	"iter"
	"strings"
)

// assignment is a name and its value on one line, in any of the ways that code and settings write them.
type assignment struct {
	name, value string
	at          int    // of the value in the line
	joint       string // with the spaces around it
	quoted      bool
	rest        string // of the line
}

// maxName and maxValue keep the work on a line linear in its length.
const maxName, maxValue = 80, 4096

// assignments finds NAME=value, "name": "value", name => 'value', name: Type = "value", <name>value</name> and ("NAME", "value").
func assignments(line string, wanted func(name string) bool) iter.Seq[assignment] {
	return func(yield func(assignment) bool) {
		for i := 0; i < len(line); i++ {
			c := line[i]
			if c != '=' && c != ':' && c != '>' && (c != ',' || i == 0 || !isQuote(line[i-1])) {
				continue
			}
			start := i
			for i+1 < len(line) && (line[i+1] == '=' || line[i+1] == '>' || line[i+1] == ':' && c == ':') {
				i++
			}
			if joint := line[start : i+1]; !among(joint, "= : := => == === > ,") {
				continue
			}
			name, before := nameBefore(line[:start])
			if c == '=' && among(strings.ToLower(name), "str string") { // a type
				name, before = nameBefore(strings.TrimRight(before, ":& "))
			}
			if name == "" || c == '>' && !strings.HasSuffix(before, "<") || c == ',' && !isUpper(name) || !wanted(name) {
				continue
			}
			a := valueAfter(line, i+1)
			a.name, a.joint = name, line[len(strings.TrimRight(line[:start], " \t")):a.at]
			if at := strings.IndexAny(a.value, "&;"); at > 0 && !a.quoted && hasSuffix(before, ";", "&", "?") {
				a.value, a.rest, a.quoted = a.value[:at], "", isOpaque(a.value[:at]) // it is one of a query's or a connection string's
			}
			if c == '>' {
				a.value, _, a.quoted = strings.Cut(line[i+1:min(len(line), i+maxValue)], "</")
				a.at = i + 1
			}
			if a.value != "" && (a.quoted || c != '>' && c != ',') && !yield(a) {
				return
			}
		}
	}
}

func isQuote(b byte) bool { return b == '"' || b == '\'' || b == '`' }

func nameBefore(text string) (name, before string) {
	end := len(text)
	for end > 0 && (isQuote(text[end-1]) || strings.IndexByte(" \t\\[]?", text[end-1]) >= 0) {
		end--
	}
	start := end
	for start > 0 && end-start < maxName && isNameByte(text[start-1]) {
		start--
	}
	return strings.TrimLeft(text[start:end], "-"), text[:start] // a flag's, or the sign of a removed line
}

func valueAfter(line string, at int) assignment {
	for at < len(line) && (line[at] == ' ' || line[at] == '\t') {
		at++
	}
	text := line[at:min(len(line), at+maxValue)]
	opening := 1
	if len(text) > 1 && isQuote(text[1]) && strings.IndexByte(`\brL@`, text[0]) >= 0 {
		opening = 2
	}
	if text == "" || !isQuote(text[opening-1]) {
		end := strings.IndexAny(text, " \t\r\n\"'`")
		if end < 0 {
			end = len(text)
		}
		value, _, _ := strings.Cut(text[:end], `\n`)
		value = strings.TrimSuffix(value, `\`)
		return assignment{value: value, at: at, rest: line[at+len(value):]}
	}
	closing := text[opening-1 : opening]
	if text[0] == '\\' { // JSON within a string
		closing = text[:2]
	}
	end := opening
	for end < len(text) && text[end] != '\n' && text[end] != '\r' && !strings.HasPrefix(text[end:], closing) {
		if text[end] == '\\' && end+1 < len(text) && text[end+1] >= ' ' {
			end++
		}
		end++
	}
	return assignment{value: text[opening:end], at: at + opening, quoted: true, rest: line[at+end:]}
}

// endsLine reports that nothing but a comment follows the value.
func (a assignment) endsLine() bool {
	rest := strings.TrimSpace(a.rest)
	return rest == "" || rest[0] == '#'
}

// inCode gives the secret that a holds in text of any kind, or "". It takes only literals, so that code stays readable.
func (a assignment) inCode() string {
	r, value := roleOf(a.name), a.value
	if !a.quoted {
		value = a.literal()
	}
	if len(value) < 4 || strings.ContainsAny(value, " \t") || strings.Contains(value, "://") || isStandIn(value) {
		return ""
	}
	// Constants spell their own names, as in PasswordField = "user_password".
	lower := strings.ToLower(value)
	names := !isOpaque(value) && (strings.Contains(lower, "pass") || strings.Contains(lower, "secret") ||
		strings.Contains(lower, "token") || strings.Contains(lower, "key") || strings.ContainsAny(value, "/:"))
	switch {
	case r == passwordRole && !names && (a.joint[0] != ',' || isOpaque(value)),
		r == keyRole && isOpaque(value),
		r == keyRole && !names && (len(value) >= 16 && !strings.Contains(value, "_") || a.isVariable() && len(value) >= minValue),
		r == hintRole && isOpaque(value) && isGenerated(value) && (isUpper(a.name) || !strings.HasSuffix(strings.ToLower(a.name), "key")):
		return value
	}
	return ""
}

// isVariable reports the form in which a shell sets one.
func (a assignment) isVariable() bool {
	return isUpper(a.name) && strings.TrimRight(a.joint, `"'`) == "="
}

// literal is a value without quotes, unless it reads as an expression or a type.
func (a assignment) literal() string {
	r, value := roleOf(a.name), a.value
	bare := strings.TrimRight(value, ",;)}]:")
	switch {
	case bare == "" || strings.ContainsAny(bare, "([{<|") || containsAny(bare, []string{"::", "->", "?."}):
		return ""
	case strings.Contains(bare, ",") && strings.Contains(bare, "="): // minified code
		return ""
	case strings.IndexByte("&*!@:=/-+?.\\", bare[0]) >= 0 && !isRandom(bare) || strings.HasPrefix(bare, "0x") && r == hintRole:
		return ""
	case a.isVariable() && (!isIdentifier(bare) || !strings.Contains(bare, ".") || isOpaque(bare)), isGenerated(bare):
		return bare
	case bare != value && (a.joint != "=" || isIdentifier(bare)), !a.endsLine() && a.joint != "=":
		return ""
	case !isIdentifier(bare):
		return bare
	case strings.Contains(bare, "."):
		return ""
	case isOpaque(bare) && (len(wordsOf(bare)) > 2 || !strings.ContainsAny(bare, "_") && r == passwordRole):
		return bare
	case r == passwordRole && a.endsLine() && !strings.Contains(a.joint, " =") && !strings.Contains(a.joint, ":=") &&
		bare == strings.ToLower(bare) && !strings.Contains(bare, "_") && len(bare) >= minValue:
		return bare // as YAML and properties have it
	}
	return ""
}

// inSecretFile gives the secret that a holds in a file of credentials, or "". There any value is one, unless it is plainly a setting.
func (a assignment) inSecretFile() string {
	r, value := roleOf(a.name), a.value
	if !a.quoted {
		if rest, _, _ := strings.Cut(a.rest, " #"); r >= keyRole && !strings.ContainsAny(rest, "=:") {
			value = strings.TrimSpace(value + rest) // it may have spaces and quotes
		}
		value = strings.TrimRight(value, `,"'`)
	}
	isNumber := strings.Trim(value, digits+".") == ""
	switch {
	case isReference(value), a.joint == ":", strings.Contains(value, "-----BEGIN"), !a.quoted && strings.ContainsAny(value[:1], "{[|>"):
		return ""
	case strings.Contains(value, "://"): // its parts are judged
		return ""
	case r >= keyRole && len(value) >= 4, r == hintRole && len(value) >= 8 && !isNumber, isGenerated(value):
		return value
	case r == settingRole || isNumber || strings.ContainsAny(value, " \t/,") || strings.Trim(value, "@") != value:
		return ""
	case strings.Contains(value, ".") && value == strings.ToLower(value): // a host, a file or an address for mail
		return ""
	case len(value) >= 16 || isOpaque(value) && (len(value) >= 12 || !strings.ContainsAny(value, "-_")):
		return value
	}
	return ""
}
