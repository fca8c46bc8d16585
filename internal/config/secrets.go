package config

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
)

// Secrets lists what the files and flags hold that must not be shown, whether or
// not it is in use: the logins, the values of variables in .env files, and the
// passwords and queries of addresses. What cannot be read is passed over.
func (s *Settings) Secrets(variables ...string) []string {
	var secrets []string
	if s.home != "" {
		logins, _ := store(filepath.Join(s.home, credentialsFile)).read()
		secrets = slices.Collect(maps.Values(logins))
	}
	for _, folder := range s.folders {
		content, _ := readText(filepath.Join(folder, ".env"))
		found := parseDotenv(string(content))
		for _, variable := range variables {
			secrets = append(secrets, found[variable])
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
