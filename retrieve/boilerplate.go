package retrieve

import "strings"

// withoutBoilerplate drops from an issue what its template and its reporter's
// machine put there: comments, headings, check lists and lists of versions.
// They match the same few files whatever the issue is about.
func withoutBoilerplate(text string) string {
	title, body, _ := strings.Cut(text, "\n")
	var kept strings.Builder
	kept.WriteString(title + "\n")
	fenced := false
	for line := range strings.Lines(withoutComments(body)) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") {
			fenced = !fenced
		}
		if !statesVersion(trimmed) && (fenced || !isTemplateLine(trimmed)) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func withoutComments(text string) string {
	var kept []string
	for {
		before, rest, _ := strings.Cut(text, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !closed {
			return strings.Join(append(kept, text), "")
		}
		kept, text = append(kept, before), after
	}
}

func isTemplateLine(line string) bool {
	const headingWords = 8
	isHeading := hasPrefix(line, "# ", "## ", "### ", "#### ", "<summary>", "<details>") || strings.HasPrefix(line, "**") && strings.HasSuffix(strings.TrimRight(line, ":"), "**")
	return isHeading && strings.Count(line, " ") <= headingWords || hasPrefix(line, "- [ ]", "- [x]", "- [X]")
}

// statesVersion finds lines such as "numpy: 1.16.2", "OS: Linux" and "zarr: None".
func statesVersion(line string) bool {
	lower := strings.ToLower(strings.TrimLeft(line, `-*_"| `))
	if len(line) > 120 || strings.Contains(line, " = ") {
		return false
	}
	if hasPrefix(lower, "os:", "os-", "platform", "machine:", "processor:", "byteorder:", "lang:", "lc_all:", "locale:", "commit:", "installed versions") {
		return true
	}
	fields := strings.FieldsFunc(lower, func(r rune) bool { return strings.ContainsRune(" \t:=\",[]`|", r) })
	if len(fields) == 2 && fields[1] == "none" && strings.Contains(line, ":") {
		return true
	}
	for i, field := range fields {
		number := strings.TrimLeft(field, "v^~")
		if dots := strings.Count(number, "."); dots > 0 && number[0] >= '0' && number[0] <= '9' {
			return i <= 2 && dots > 1 && len(fields) <= 4 || i == 1 && len(fields) == 2 || i <= 4 && strings.Contains(lower, "version")
		}
	}
	return false
}
