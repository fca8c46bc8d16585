package chunker

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// jsonErrors checks JSON, notebooks and JSON Lines.
func jsonErrors(name string, src []byte) []SyntaxError {
	switch path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".example"), ".dist")) {
	case ".json", ".jsonc":
		return strictJSONErrors(withoutJSONExtras(name, src))
	case ".ipynb":
		return strictJSONErrors(src)
	case ".jsonl", ".ndjson":
		for i, line := range bytes.Split(src, []byte("\n")) {
			if found := strictJSONErrors(line); found != nil {
				return []SyntaxError{{i + 1, found[0].Message}}
			}
		}
	}
	return nil
}

func strictJSONErrors(src []byte) []SyntaxError {
	err, invalid := errors.AsType[*json.SyntaxError](json.Unmarshal(src, new(json.RawMessage)))
	if !invalid || len(bytes.TrimSpace(src)) == 0 {
		return nil
	}
	return []SyntaxError{{lineOf(src, int(err.Offset)-1), err.Error()}}
}

var (
	jsonComments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|//.*|/\*(?s:.*?)\*/`) })
	jsonCommas   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|,\s*[\]}]`) })
)

// withoutJSONExtras blanks comments and trailing commas, in a file whose name or comments say that it may have them.
func withoutJSONExtras(name string, src []byte) []byte {
	if base := path.Base(name); base == "package.json" || base == "composer.json" {
		return src
	}
	plain := jsonComments().ReplaceAllFunc(src, func(part []byte) []byte {
		if part[0] == '"' {
			return part
		}
		return bytes.Repeat([]byte("\n"), bytes.Count(part, []byte("\n")))
	})
	lenient := []string{".jsonc", "tsconfig", "jsconfig", ".vscode/", ".zed/", "devcontainer", "rc.json", "deno.json", "turbo.json", "settings."}
	if len(plain) == len(src) && !slices.ContainsFunc(lenient, func(part string) bool { return strings.Contains(name, part) }) {
		return src
	}
	return jsonCommas().ReplaceAllFunc(plain, func(part []byte) []byte { return bytes.TrimPrefix(part, []byte(",")) })
}

func yamlErrors(_ string, src []byte) []SyntaxError {
	// The parser knows YAML 1.1, and fails on the directives and one escape of 1.2.
	if bytes.HasPrefix(src, []byte("%")) || bytes.Contains(src, []byte("\n%")) || bytes.Contains(src, []byte(`\/`)) {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(src))
	var err error
	for err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	// Some programs join files, so an anchor may be in another.
	if errors.Is(err, io.EOF) || strings.Contains(err.Error(), "unknown anchor") {
		return nil
	}
	found := SyntaxError{1, strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, err := fmt.Sscanf(found.Message, "line %d:", &found.Line); err == nil {
		_, found.Message, _ = strings.Cut(found.Message, ": ")
		if strings.HasPrefix(found.Message, "did not find expected") { // for these, it counts lines from 0
			found.Line++
		}
	}
	return []SyntaxError{found}
}

func tomlErrors(_ string, src []byte) []SyntaxError {
	err := toml.Unmarshal(src, new(map[string]any))
	if err == nil {
		return nil
	}
	found := SyntaxError{1, strings.TrimPrefix(err.Error(), "toml: ")}
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		found.Line, _ = failure.Position()
	}
	return []SyntaxError{found}
}

// xmlErrors reports only tags that do not pair, as a file may declare entities and versions that the parser lacks.
func xmlErrors(_ string, src []byte) []SyntaxError {
	decoder := xml.NewDecoder(bytes.NewReader(src))
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // it is decoded already
	var err error
	for err == nil {
		_, err = decoder.Token()
	}
	failure, failed := errors.AsType[*xml.SyntaxError](err)
	if !failed || !strings.Contains(failure.Msg, "closed by") && !strings.HasPrefix(failure.Msg, "unexpected") {
		return nil
	}
	return []SyntaxError{{failure.Line, failure.Msg}}
}
