package secret

import (
	"net/url"
	"slices"
	"strings"
)

// span is the place of a secret in a text. None crosses a line's end, so masking keeps the lines and their numbers.
type span struct{ start, end int }

// scanner finds secrets in code and in the output of commands, line by line. Unlike a [Finder] it leaves what is
// only random, such as a hash, and what is only near a word such as "password".
type scanner struct {
	// variables are named like nothing, but have held a secret in one of the project's files.
	variables map[string]bool

	found        []span
	inSecretFile bool // the lines are such a file's, or those of its diff
	keyLines     int  // how many more lines may pass before a private key's body goes on
}

func (s *scanner) scan(text string) []span {
	offset := 0
	for line := range strings.Lines(text) {
		s.followDiff(line)
		var masks [][]int // they stay, so that masking twice changes nothing
		if HasMask(line) {
			masks = patterns().mask.FindAllStringIndex(line, -1)
		}
		add := func(at int, value string) {
			if value != "" && !slices.ContainsFunc(masks, func(mask []int) bool { return at < mask[1] && mask[0] < at+len(value) }) {
				s.found = append(s.found, span{offset + at, offset + at + len(value)})
			}
		}
		s.privateKey(line, add)
		s.assigned(line, add)
		byShape(line, add)
		if s.inSecretFile {
			unnamed(line, add)
		}
		offset += len(line)
	}
	return s.found
}

// followDiff notes whose lines a patch shows, since a secret file's past is in no file.
func (s *scanner) followDiff(line string) {
	if strings.IndexByte(line, '\x1b') == 0 { // git's colours
		_, line, _ = strings.Cut(strings.Replace(line, "\x1b[m", "", 1), "m")
	}
	switch {
	case hasPrefix(line, "diff --git ", "diff --cc ", "diff -", "commit "):
		s.inSecretFile = false
	case hasPrefix(line, "--- ", "+++ "):
		name, _, _ := strings.Cut(line[4:], "\t")
		s.inSecretFile = s.inSecretFile || IsFile(strings.Trim(name, "\"\r\n"))
	}
}

func (s *scanner) assigned(line string, add func(int, string)) {
	wanted := func(name string) bool { return s.inSecretFile || s.variables[name] || mayNameSecret(name) }
	for a := range assignments(line, wanted) {
		switch {
		case s.inSecretFile:
			add(a.at, a.inSecretFile())
		case s.variables[a.name] && a.isVariable() && !isExample(a.value) && (a.quoted || a.literal() != ""):
			a.rest = "" // a command may follow
			add(a.at, a.inSecretFile())
		default:
			add(a.at, a.inCode())
		}
	}
}

// mayNameSecret spares most names the work of [roleOf].
func mayNameSecret(name string) bool {
	name = strings.ToLower(name)
	for _, part := range []string{"key", "pass", "pw", "secret", "token", "auth", "credential", "salt", "pepper", "dsn", "mnemonic"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}

// privateKey finds the body of one, whatever stands before each line: a number, a diff's sign or a quote.
func (s *scanner) privateKey(line string, add func(int, string)) {
	const headerLines, shortestLine = 5, 16
	from := 0
	if at := strings.Index(line, "-----BEGIN "); at >= 0 && strings.Contains(line[at:], "PRIVATE KEY") {
		from, s.keyLines = at, headerLines
	}
	if s.keyLines == 0 {
		return
	}
	s.keyLines--
	body := line[from:]
	if at := strings.LastIndex(body, "-----END "); at >= 0 {
		body, s.keyLines = body[:at], 0
	}
	for at, run := range runs(body, func(b byte) bool { return isAlphanumeric(b) || b == '+' || b == '/' || b == '=' }) {
		if at > 0 && body[at-1] == '\\' || from+at == 0 && run[0] == '+' {
			at, run = at+1, run[1:]
		}
		if len(run) >= 40 || len(run) >= shortestLine && (isRandom(run) || run[len(run)-1] == '=') {
			add(from+at, run)
			if len(body) == len(line[from:]) {
				s.keyLines = 2 // a line may say that others were left out
			}
		}
	}
}

// runs yields each stretch of the bytes that belong, with its offset.
func runs(text string, belongs func(byte) bool) func(func(int, string) bool) {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && belongs(text[i]) {
				i++
			}
			if i > start && !yield(start, text[start:i]) {
				return
			}
		}
	}
}

// byShape tries a pattern only where it may match, which makes it many times quicker than [findShapes].
func byShape(line string, add func(int, string)) {
	const shortestToken = 15
	p := patterns()
	for at, run := range runs(line, func(b byte) bool { return isWordByte(b) || b == '-' }) {
		if at > 0 && line[at-1] == '\\' {
			at, run = at+1, run[1:]
		}
		end := at + len(run)
		at = end - len(strings.TrimLeft(run, "-"))
		if len(run) < shortestToken && !hasPrefix(line[at:], "ya29.", "SG.", "hvs.") && !strings.HasPrefix(line[end:], ":AA") {
			continue
		}
		if token := p.token.FindString(line[at:min(len(line), at+maxValue)]); token != "" && !isPhrase(token) {
			add(at, token)
		}
	}
	for i, shape := range shapes {
		if !containsAny(line, shape.signs) {
			continue
		}
		for _, at := range p.shapes[i].FindAllStringSubmatchIndex(line, -1) {
			value := line[at[2]:at[3]]
			if !isStandIn(value) && !strings.ContainsAny(value, "\"'`{}") && (shape.kind != "a token" || isOpaque(value)) {
				add(at[2], value)
			}
		}
	}
}

// isPhrase tells sk_test_xxxxxxxxxxxx, pypi-publish-release-notes and SSH's algorithms from the tokens that start alike.
func isPhrase(token string) bool {
	return hasPrefix(token, "sk-ssh-", "sk-ecdsa-") ||
		!strings.ContainsAny(token, digits) && (isExample(token) || token == strings.ToLower(token) && strings.Count(token, "-") > 2)
}

func containsAny(text string, parts []string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// unnamed finds what a secret file holds outside assignments: generated keys, also within addresses, and the
// passwords of .netrc, .pgpass and .htpasswd.
func unnamed(line string, add func(int, string)) {
	if hasPrefix(line, "index ", "--- ", "+++ ") {
		return
	}
	for at, run := range runs(line, func(b byte) bool { return isWordByte(b) || b == '-' || b == '+' || b == '/' }) {
		if at == 0 && (run[0] == '+' || run[0] == '-') {
			at, run = 1, run[1:]
		}
		if !strings.Contains(line, "://") {
			if isGenerated(run) {
				add(at, run)
			}
			continue
		}
		for offset, part := range runs(run, func(b byte) bool { return b != '/' }) {
			if isGenerated(part) {
				add(at+offset, part)
			}
		}
	}
	if at := patterns().unnamed.FindStringSubmatchIndex(line); at != nil && !isStandIn(line[at[2]:at[3]]) {
		add(at[2], line[at[2]:at[3]])
	}
}

// spellings are the ways in which a program may print a value that a file has.
func spellings(value string) []string {
	plain := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, `\/`, `/`).Replace(value)
	decoded, _ := url.PathUnescape(plain) // it is empty if the value is not encoded
	return []string{value, plain, decoded, url.QueryEscape(plain), strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(plain)}
}
