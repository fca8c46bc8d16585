// Package frontmatter reads Markdown files that open with a block of YAML
// between two lines of "---", as skills, templates and subagents are written.
package frontmatter

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lode/lode/internal/text/textfile"
)

const (
	maxFileBytes  = 1 << 20
	maxFrontBytes = 32 << 10
)

// Document is a file's fields and the text below them.
type Document struct {
	// Body is UTF-8 with LF line ends, without blank space around it.
	Body   string
	fields map[string]*yaml.Node
}

// Read reads a regular file of up to 1 MB. Its errors leave naming the file to the caller.
func Read(path string) (Document, error) {
	raw, err := readFile(path)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return Document{}, pathErr.Err
	} else if err != nil {
		return Document{}, err
	}
	return Parse(raw)
}

func readFile(path string) ([]byte, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, maxFileBytes+1))
}

// Parse takes any encoding and line ends. Text without front matter is all body.
func Parse(raw []byte) (Document, error) {
	if len(raw) > maxFileBytes {
		return Document{}, errors.New("it is larger than 1 MB: shorten it")
	}
	decoded, _, ok := textfile.Decode(raw)
	if !ok {
		return Document{}, errors.New("it is not text")
	}
	text := strings.TrimSpace(string(decoded))
	first, rest, _ := strings.Cut(text, "\n")
	if !isFence(first) {
		return Document{Body: text}, nil
	}
	end := 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			fields, err := parseFields(rest[:end])
			return Document{Body: strings.TrimSpace(rest[end+len(line):]), fields: fields}, err
		}
		end += len(line)
	}
	return Document{}, errors.New(`its front matter does not end: add a line of "---" below the fields`)
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }

// parseFields keeps YAML's nodes, so that aliases are never multiplied out.
func parseFields(front string) (map[string]*yaml.Node, error) {
	if len(front) > maxFrontBytes {
		return nil, errors.New("its front matter is larger than 32 KB: move the text below it")
	}
	front = "\n" + front // errors then count lines as the file does
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(front), &root); err != nil && yaml.Unmarshal([]byte(mend(front)), &root) != nil {
		return nil, fmt.Errorf("its front matter is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(root.Content) == 0 {
		return nil, nil
	}
	top := root.Content[0]
	if top.Kind != yaml.MappingNode {
		return nil, errors.New(`its front matter must be lines of "name: value"`)
	}
	fields := map[string]*yaml.Node{}
	for i := 0; i+1 < len(top.Content); i += 2 {
		value := top.Content[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		fields[top.Content[i].Value] = value
	}
	return fields, nil
}

// mend takes as plain text each value that is no YAML, such as "Use when: asked" or "[file] [line]".
func mend(front string) string {
	var fields []string // each with its indented lines
	for line := range strings.Lines(front) {
		if len(fields) > 0 && strings.ContainsAny(line[:1], " \t\n-") {
			fields[len(fields)-1] += line
		} else {
			fields = append(fields, line)
		}
	}
	for i, field := range fields {
		name, value, ok := strings.Cut(field, ": ")
		if ok && !strings.Contains(name, "\n") && yaml.Unmarshal([]byte(field), new(yaml.Node)) != nil {
			fields[i] = fmt.Sprintf("%s: %q\n", name, strings.Join(strings.Fields(value), " "))
		}
	}
	return strings.Join(fields, "")
}

// Has reports whether the field is there, even if it is empty.
func (d Document) Has(name string) bool { return d.fields[name] != nil }

// Text returns a field as it is written, or "". A list comes back as "[a, b]".
func (d Document) Text(name string) string {
	switch node := d.fields[name]; {
	case node == nil, node.Tag == "!!null":
		return ""
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(d.List(name), ", ") + "]"
	default:
		return strings.TrimSpace(node.Value)
	}
}

// Bool reports whether a field is true, yes or on.
func (d Document) Bool(name string) bool {
	value := strings.ToLower(d.Text(name))
	return value == "true" || value == "yes" || value == "on"
}

// List returns the items of a YAML list, or of text with commas.
func (d Document) List(name string) []string {
	var written, items []string
	if node := d.fields[name]; node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			written = append(written, item.Value)
		}
	} else {
		written = strings.Split(d.Text(name), ",")
	}
	for _, item := range written {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
