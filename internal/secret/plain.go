package secret

import (
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// isPlainByPlace reports a data file whose place says what it is, though its name is that of credentials: a translation,
// a CI workflow or a schema. The path is in lower case.
func isPlainByPlace(dir, name string) bool {
	ending := path.Ext(name)
	if strings.HasSuffix("/"+dir, "/.github/workflows/") && among(ending, ".yml .yaml") || strings.HasSuffix(name, ".schema.json") {
		return true
	}
	stem := strings.Split(strings.TrimSuffix(name, ending), ".")
	if !among(stem[0], "auth credentials secret secrets") || !among(ending, ".json .yml .yaml .toml .properties .xml") {
		return false
	}
	parts := slices.Concat(strings.Split(dir, "/"), stem[1:])
	at := slices.IndexFunc(parts, func(part string) bool {
		return among(part, "locale locales _locales i18n l10n lang langs languages translations messages")
	})
	return at >= 0 && slices.ContainsFunc(parts[at+1:], func(part string) bool {
		language, _, _ := strings.Cut(strings.ReplaceAll(part, "_", "-"), "-")
		return among(language, "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nb nl no pl pt ro ru sk sl sr sv ta th tr uk ur vi zh")
	})
}

// HoldsCredentials is [IsFile] for a file whose content is known, which can clear it, or belie the place that cleared it.
func HoldsCredentials(file string, content []byte) bool {
	if IsFile(file) {
		return !isPlain(file, content)
	} else if !IsFile(path.Base(file)) {
		return false
	}
	text := string(content)
	return slices.ContainsFunc(new(scanner).scan(text), func(at span) bool {
		value := text[at.start:at.end]
		return !isWords(value) || hasOpaqueWord(value)
	})
}

// MayBePlain reports whether the content of a file that [IsFile] names can clear it; see [HoldsCredentials].
func MayBePlain(file string) bool {
	file = strings.ToLower(file)
	dir, name := path.Split(file)
	return (name == "auth.json" || among(path.Ext(name), ".yml .yaml")) && !strings.HasPrefix(name, ".") && !IsFile(dir+"a.yml")
}

// templateAction matches one that has no value written in it. The text after include and its kin is a name or a message.
var templateAction = sync.OnceValue(func() *regexp.Regexp {
	const words = `(?:[^{}"'\x60/\d\n]|\d{1,3}[^{}"'\x60/\d\n])*\d{0,3}`
	return regexp.MustCompile(`\{\{(?:-? *(?:include|template|required) "[^"\n]*")?` + words + `\}\}`)
})

// isPlain reports whether a file that is named like one of credentials is shown by its content to be something else: a
// manifest whose every value is filled in later, or an auth.json of labels and settings. In doubt, it is not.
func isPlain(file string, content []byte) bool {
	const maxBytes = 256 << 10
	if !MayBePlain(file) || len(content) > maxBytes || len(new(scanner).scan(string(content))) > 0 {
		return false
	}
	isManifest, judge := path.Ext(strings.ToLower(file)) != ".json", isLabel
	var text []byte
	for line := range bytes.Lines(content) {
		if isManifest && len(bytes.TrimSpace(templateAction().ReplaceAll(line, nil))) > 0 {
			text = append(text, templateAction().ReplaceAllLiteral(line, []byte("${value}"))...)
		} else if !isManifest {
			text = append(text, line...)
		}
	}
	if isManifest {
		judge = isBlank
	}
	if isManifest && bytes.Contains(text, []byte("{{")) { // YAML would take an action with a value in it for a mapping
		return false
	}
	for decoder, values := yaml.NewDecoder(bytes.NewReader(text)), 0; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF) && values > 0
		}
		plain := allValues(&document, nil, func(keys []string, value string) bool {
			values++
			return len(keys) > 0 && judge(keys, value)
		})
		if !plain || isManifest && !bytes.Contains(text, []byte("apiVersion:")) {
			return false
		}
	}
}

// allValues reports whether every value passes, given the keys that lead to it, and no comment has a secret's look.
func allValues(node *yaml.Node, keys []string, passes func(keys []string, value string) bool) bool {
	if comments := node.HeadComment + " " + node.LineComment + " " + node.FootComment; strings.ContainsAny(comments, ":=") || hasOpaqueWord(comments) {
		return false
	}
	if node.Kind == yaml.ScalarNode {
		return passes(keys, node.Value)
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			if !allValues(child, keys, passes) {
				return false
			}
		case i%2 == 0:
			if !allValues(child, keys, func(_ []string, key string) bool { return !isGenerated(key) }) {
				return false
			}
		case !allValues(child, append(keys, node.Content[i-1].Value), passes):
			return false
		}
	}
	return true
}

// isBlank passes the frame of a Kubernetes manifest, and the references that stand in for its data.
func isBlank(keys []string, value string) bool {
	isFrame := among(keys[0], "apiVersion kind type immutable") || keys[0] == "metadata" && !slices.Contains(keys, "annotations")
	return isFrame || value == "" || strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}") && isIdentifier(value[2:len(value)-1])
}

// isLabel passes a switch, a plain setting, and words for people to read.
func isLabel(keys []string, value string) bool {
	switch role := roleOf(keys[len(keys)-1]); {
	case hasOpaqueWord(value):
		return false
	case role == settingRole || value == "" || among(value, "true false"):
		return true
	case role == unknownRole:
		return isWords(value) && (strings.Contains(value, " ") || len(keys) == 1 && !isGenerated(value) && namesItself(keys[0], value))
	}
	return isWords(value) && namesItself(keys[len(keys)-1], value)
}

// namesItself reports a label that repeats its key, as "password": "Your password" does.
func namesItself(key, value string) bool {
	name := wordsOf(key)
	return len(name) > 0 && slices.Contains(wordsOf(value), name[len(name)-1]) && !strings.ContainsAny(value, digits)
}

func hasOpaqueWord(text string) bool { return slices.ContainsFunc(strings.Fields(text), isOpaque) }

func isWords(value string) bool {
	first, _ := utf8.DecodeRuneInString(value)
	return (unicode.IsUpper(first) || first >= utf8.RuneSelf) && (strings.Contains(value, " ") || !strings.ContainsAny(value, digits))
}
