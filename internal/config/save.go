package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/lode/lode/internal/disk"
)

// SaveModel makes name the user's default, and returns the file that says so.
func SaveModel(name string) (string, error) {
	line := "model = " + quoted(name)
	return amend(line, []string{"model"}, name, func(text []byte, eol string) []byte {
		var parser unstable.Parser
		for parser.Reset(text); parser.NextExpression() && parser.Expression().Kind == unstable.KeyValue; {
			node := parser.Expression()
			if key := node.Key(); key.Next() && string(key.Node().Data) == "model" {
				at := node.Value().Raw
				return slices.Concat(text[:at.Offset], []byte(quoted(name)), text[at.Offset+at.Length:])
			}
		}
		return append([]byte(line+eol), text...)
	})
}

// SaveProfile adds an OpenAI-compatible profile to the user's settings, and returns their file.
func SaveProfile(name, baseURL string) (string, error) {
	table := fmt.Sprintf("[profiles.%s]\nbase_url = %s", tableKey(name), quoted(baseURL))
	return amend(table, []string{"profiles", name, "base_url"}, baseURL, appending(table))
}

// SaveWindow gives a model of a provider or a profile its window in the user's settings, and returns their file.
func SaveWindow(profile, model string, window int) (string, error) {
	header, line := fmt.Sprintf("[profiles.%s.models.%s]", tableKey(profile), tableKey(model)), fmt.Sprint("window = ", window)
	key := []string{"profiles", profile, "models", model}
	return amend(header+"\n"+line, append(key, "window"), int64(window), func(text []byte, eol string) []byte {
		var parser unstable.Parser
		for parser.Reset(text); parser.NextExpression(); {
			var names []string
			end := 0
			for parts := parser.Expression().Key(); parts.Next(); {
				names, end = append(names, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
			}
			if rest := bytes.IndexByte(text[end:], '\n'); rest >= 0 && parser.Expression().Kind == unstable.Table && slices.Equal(names, key) {
				return slices.Concat(text[:end+rest+1], []byte(line+eol), text[end+rest+1:])
			}
		}
		return appending(header+"\n"+line)(text, eol)
	})
}

func tableKey(name string) string {
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return quoted(name)
	}
	return name
}

// appending is the edit that adds a table at the end.
func appending(table string) func(text []byte, eol string) []byte {
	return func(text []byte, eol string) []byte {
		gap := ""
		if len(text) > 0 {
			gap = "\n"
			if !bytes.HasSuffix(text, []byte("\n")) {
				gap = "\n\n"
			}
		}
		return slices.Concat(text, []byte(strings.ReplaceAll(gap+table+"\n", "\n", eol)))
	}
}

// quoted relies on a JSON string being a TOML string too.
func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string always can be
	return string(encoded)
}

// amend applies edit to the text of the user's file, which keeps its layout and comments. It writes
// nothing unless the only change in meaning is that key has value. On failure it shows byHand to add.
func amend(byHand string, key []string, value any, edit func(text []byte, eol string) []byte) (path string, err error) {
	home, err := Home()
	if err != nil {
		return "", err
	}
	path = filepath.Join(home, "config.toml")
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s is unchanged: %w. Add this yourself:\n%s", path, err, byHand)
		}
	}()
	if err := os.MkdirAll(home, 0o700); err != nil {
		return path, err
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return path, err
	}
	defer lock.Close()
	target, mode, raw, err := readForEdit(path)
	if err != nil {
		return path, err
	}
	text, eol := bytes.TrimPrefix(raw, []byte("\uFEFF")), "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		eol = "\r\n"
	}
	want, got := map[string]any{}, map[string]any{}
	if !utf8.Valid(text) || toml.Unmarshal(text, &want) != nil {
		return path, errors.New("it is not valid TOML in UTF-8")
	}
	if err := checkVersion(want); err != nil {
		return path, err
	}
	edited := edit(text, eol)
	put(want, key, value)
	if toml.Unmarshal(edited, &got) != nil || !reflect.DeepEqual(want, got) {
		return path, errors.New("lode cannot add to it as it is laid out")
	}
	if err := disk.WriteAtomic(target, true, raw[:len(raw)-len(text)], edited); err != nil {
		return path, err
	}
	_ = os.Chmod(target, mode) // or else it is only more private
	return path, nil
}

// readForEdit follows a link, as to a repository of dotfiles.
func readForEdit(path string) (target string, mode os.FileMode, raw []byte, err error) {
	if _, err := os.Lstat(path); isAbsent(err) {
		return path, 0o600, nil, nil
	}
	if target, err = filepath.EvalSymlinks(path); err == nil {
		_, err = readText(target) // for its limits
	}
	if err != nil {
		return "", 0, nil, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", 0, nil, err
	} else if info.Mode()&0o200 == 0 {
		return "", 0, nil, errors.New("it is read-only")
	}
	raw, err = os.ReadFile(target)
	return target, info.Mode().Perm(), raw, err
}

func put(table map[string]any, key []string, value any) {
	for _, name := range key[:len(key)-1] {
		inner, ok := table[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			table[name] = inner
		}
		table = inner
	}
	table[key[len(key)-1]] = value
}
