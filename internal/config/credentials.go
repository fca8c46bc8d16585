package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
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
		keys, err := dotenvKeys(folder, variables)
		if err != nil {
			s.warn(err.Error())
		}
		for _, key := range keys {
			if CheckKey(key.value) == nil {
				return key.value, key.source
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
	file, _, err := update(credentialsFile, map[string]string{provider: key})
	return file, err
}

// Logout forgets provider's key, and reports whether there was one.
func Logout(provider string) (bool, error) {
	_, had, err := update(credentialsFile, map[string]string{provider: ""})
	return had, err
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

// Secrets lists what the files and flags hold that must not be shown, whether or
// not it is in use: the logins and sign-ins, the values of variables in .env files,
// and the passwords and queries of addresses. What cannot be read is passed over.
func (s *Settings) Secrets(variables ...string) []string {
	var secrets []string
	if s.home != "" {
		logins, _ := store(filepath.Join(s.home, credentialsFile)).read()
		secrets = slices.Collect(maps.Values(logins))
		signIns, _ := readSignIns(s.home)
		for _, signIn := range signIns {
			secrets = append(secrets, signIn.Secrets()...)
		}
	}
	for _, folder := range s.folders {
		keys, _ := dotenvKeys(folder, variables)
		for _, key := range keys {
			secrets = append(secrets, key.value)
		}
	}
	addresses := []string{s.BaseURL, s.EmbedderURL, s.RerankURL, s.SearxngURL, s.Remote}
	for _, profile := range s.Profiles {
		addresses = append(addresses, profile.BaseURL)
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			password, _ := u.User.Password()
			secrets = append(secrets, password, u.RawQuery)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}
