package secret

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// tokens are the shapes that their issuers give to keys.
var tokens = strings.Join([]string{
	`sk-(?:[a-z]+-)*\w*\d[\w-]{8,}`, `sk-\w{20,}`, `sk-(?:ant|proj|or)-[\w-]{8,}`, `[sr]k_(?:live|test)_\w{10,}`,
	`(?:gh[pousr]|gsk|hf|npm|whsec|shp(?:at|ss|ca)|do[opr]_v1|sbp|lin_api|ntn|r8)_[A-Za-z0-9]{20,}`, `github_pat_\w{20,}`,
	`(?:glpat|glrt|xai|pypi|pplx|tvly|GOCSPX|sq0(?:atp|csp)|PMAK)-[\w-]{20,}`, `dckr_pat_[\w-]{20,}`, `dapi[0-9a-f]{32}`,
	`(?:xox[abeprs]|xapp)-[\w-]{10,}`, `(?:AKIA|ASIA)[A-Z0-9]{16}`, `AIza[\w-]{30,}`, `ya29\.[\w.-]{20,}`,
	`SG\.[\w-]{16,}\.[\w-]{16,}`, `hvs\.[\w-]{24,}`, `\d{8,10}:AA[\w-]{30,}`,
	`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, `AGE-SECRET-KEY-1\w+`,
}, "|")

// In each shape, the first group is the secret. A line that matches has one of the signs.
// A shape without any is for a [Finder], and the scanner has its own way to it.
var shapes = []struct {
	kind, pattern string
	signs         []string
}{
	{"a private key", `(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*-----|$))`, nil},
	{"a password in a URL", `://[^\s/:@]*:([^\s/]+)@`, []string{"@"}},
	{"a password", `\w:([^\s:]+)@(?:tcp|unix)\(`, []string{"@tcp(", "@unix("}},
	{"a token", `://([\w-]{20,})@`, []string{"@"}},
	{"a password", `\b(?:curl|wget)\b[^\n|;]*\s(?:-u|--user)[ =]?["']?[^\s:]+:([^\s"']+)`, []string{"curl", "wget"}},
	{"a password", `\b(?:mysql\w*|mariadb)\b[^\n|;]*\s-p(\S+)`, []string{"mysql", "mariadb"}},
	{"a password", `\bsshpass\s+-p\s*(\S+)`, []string{"sshpass"}},
	{"a token", `(?i)\bauthorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)\s+([\w.~+/=-]{6,})`, []string{"uthorization", "UTHORIZATION"}},
	{"a token", `(?:\bBearer|--(?:password|token|api-key)) +["']?([\w.~+/=-]*\d[\w.~+/=-]{6,})`, []string{"Bearer ", " --"}},
	{"a token", `\b(` + tokens + `)`, nil},
	{"a webhook's token", `(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{16,})`, []string{"hooks"}},
}

const (
	passwordNames = `pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd`
	keyNames      = `secret|token|credentials?|(?:api|access|private|secret|signing|license|encryption|auth)[ _.-]?key|_key`
)

type compiled struct {
	shapes                              []*regexp.Regexp
	variable, named, run, hex, harmless *regexp.Regexp
	token, unnamed, mask                *regexp.Regexp
}

var patterns = sync.OnceValue(func() compiled {
	c := compiled{
		variable: regexp.MustCompile(`(?i)(?:` + passwordNames + `|` + keyNames + `)$`),
		// The groups: a password's name, what joins a name to its value, and the value.
		named: regexp.MustCompile(`(?i)(?:(` + passwordNames + `)|` + keyNames + `|bearer)["']?` +
			`([ \t]*(?::=|=>|[:=])[ \t]*|(?: (?:for|of|to|on)(?: \S+){1,4}?)? is:? +|[ \t]+)` +
			"(\"[^\"\n]+\"|'[^'\n]+'|`[^`\n]+`|[\"']?[^\\s\"'`]+)"),
		run:      regexp.MustCompile(`[A-Za-z0-9+/_-]{20,}={0,2}`),
		hex:      regexp.MustCompile(`[0-9a-fA-F]{32,}`),
		harmless: regexp.MustCompile(`(?i)\b(?:git|commits?|rev|revision|sha\d*|md5|hash|checksum|digest|blob|tree)\b`),
		token:    regexp.MustCompile(`^(?:` + tokens + `)`),
		unnamed:  regexp.MustCompile(`(?:(?:^|\blogin \S+|\bmachine \S+)[\s+-]*password\s+|^[^\s:=]+:[\d*]+:[^\s:]+:[^\s:]+:)([^\s=:]\S*)`),
		mask:     regexp.MustCompile(`\[redacted:[0-9a-f]{4,}\]?`),
	}
	for _, shape := range shapes {
		c.shapes = append(c.shapes, regexp.MustCompile(shape.pattern))
	}
	return c
})

func findShapes(text string) (found []Match) {
	for i, pattern := range patterns().shapes {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if !isPlaceholder(text[at[2]:at[3]]) {
				found = append(found, Match{at[2], at[3], shapes[i].kind})
			}
		}
	}
	return found
}

// findNamed finds values by the name before them: KEY=value, "key": "value", --key value, the key is value.
func findNamed(text string) (found []Match) {
	for from := 0; ; {
		at := patterns().named.FindStringSubmatchIndex(text[from:])
		if at == nil {
			return found
		}
		joint, raw := strings.TrimSpace(text[from+at[4]:from+at[5]]), text[from+at[6]:from+at[7]]
		value := strings.Trim(raw, "\"'`")
		quoted := value != raw
		if !quoted {
			value = strings.TrimRight(raw, ".,;:)}")
		}
		flag := strings.HasSuffix(text[:from+at[0]], "--")
		start := from + at[6] + strings.Index(raw, value)
		if isValue(value, joint, at[2] >= 0, quoted || flag) {
			found, from = append(found, Match{start, start + len(value), "a password or key"}), start+len(value)
		} else {
			from += at[6] // it may be a name itself
		}
	}
}

// isValue tells what follows a secret's name from the rest of a sentence or a line of code.
func isValue(value, joint string, password, marked bool) bool {
	hasDigit, hasLetter := strings.ContainsFunc(value, unicode.IsDigit), strings.ContainsFunc(value, unicode.IsLetter)
	switch {
	case len(value) < 4 || isPlaceholder(value):
		return false
	case hasDigit && (hasLetter && len(value) >= 7 || password && joint != ""):
		return true
	case joint == "":
		return marked && password
	case marked || joint == "=":
		return password || hasLetter
	}
	return password && !isProse(value) || len(value) >= 20
}

// isProse knows how "the password is" usually goes on.
func isProse(word string) bool {
	word = strings.ToLower(word)
	const common = " always never only also still empty wrong invalid valid correct incorrect optional kept sent read shown hidden weak strong short long string from under what "
	return strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing") || strings.Contains(common, " "+word+" ")
}

// isPlaceholder reports what names a secret, or says where one is, without being it.
func isPlaceholder(value string) bool {
	const words = " true false null none undefined string "
	if strings.HasPrefix(value, maskStart) || strings.Trim(value, "*.=") == "" || strings.Contains(words, " "+strings.ToLower(value)+" ") {
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok && name == strings.ToUpper(name) {
		return true
	}
	for _, start := range []string{"${", "$(", "{{", "<", "~/", "./", "/etc/", "/run/", "/home/", "os.Getenv", "os.environ", "os.getenv", "process.env"} {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	return strings.Contains(value, "_") && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}
