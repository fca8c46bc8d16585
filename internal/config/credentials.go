package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const credentialsFile = "credentials.json"

// MaxKey is the length in bytes of the longest key that is kept.
const MaxKey = 16 << 10

// ErrBadKey is wrapped by errors about what was given as a key.
var ErrBadKey = errors.New("that is not a key")

// Key finds a provider's key: in the first of variables that is set, then in
// the login file, then under one of variables in a .env file. The source says
// where, and holds no secret. Both are empty if there is no key.
func (s *Settings) Key(provider string, variables ...string) (key, source string) {
	for _, variable := range variables {
		if key := strings.TrimSpace(os.Getenv(variable)); key != "" {
			return key, variable
		}
	}
	if s == nil {
		return "", ""
	}
	if key := s.logins()[provider]; key != "" {
		return key, filepath.Join(s.home, credentialsFile)
	}
	for _, folder := range slices.Backward(s.folders) {
		path := filepath.Join(folder, ".env")
		content, err := readText(path)
		if err != nil && !isAbsent(err) && !errors.Is(err, errNotRegular) { // a virtualenv is often named .env
			s.warn(fmt.Sprintf("no keys are read from %s: %s", path, err))
		}
		found := parseDotenv(string(content))
		for _, variable := range variables {
			if key := found[variable]; CheckKey(key) == nil {
				return key, variable + " in " + path
			}
		}
	}
	return "", ""
}

func (s *Settings) logins() map[string]string {
	if s.home == "" {
		return nil
	}
	path := filepath.Join(s.home, credentialsFile)
	logins, err := store(path).read()
	if err != nil {
		s.warn(err.Error())
	} else if info, err := os.Stat(path); err == nil && info.Mode()&0o077 != 0 {
		s.warn(fmt.Sprintf("other users can open %s: give it mode 600", path))
	}
	return logins
}

// Login keeps key for provider, and returns the file that holds it.
func Login(provider, key string) (string, error) {
	if err := CheckKey(key); err != nil {
		return "", err
	}
	file, err := homeStore(credentialsFile)
	if err == nil {
		_, err = file.set(provider, key)
	}
	return string(file), err
}

// Logout forgets provider's key, and reports whether there was one.
func Logout(provider string) (bool, error) {
	file, err := homeStore(credentialsFile)
	if err != nil {
		return false, err
	}
	return file.set(provider, "")
}

// CheckKey lets through only what can stand in an HTTP header.
func CheckKey(key string) error {
	switch {
	case key == "":
		return fmt.Errorf("%w: it is empty", ErrBadKey)
	case len(key) > MaxKey:
		return fmt.Errorf("%w: it is longer than the limit of %d KiB", ErrBadKey, MaxKey>>10)
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("%w: a key is one word of printable ASCII", ErrBadKey)
	}
	return nil
}
