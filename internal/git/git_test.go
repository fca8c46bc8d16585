package git

import (
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestNameComesFromTheOriginAndHoldsNoCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/team/service.git":          "team/service",
		"https://ci:hunter2@example.com/a/b/service/":   "a/b/service",
		"https://ci:bad%zzsecret@example.com/a/service": "folder",
		"ssh://git@example.com:2222/team/service.git":   "team/service",
		"git@example.com:team/service.git":              "team/service",
		"example.com:/srv/service":                      "srv/service",
		"/srv/git/service.git":                          "service",
		"../service/.git":                               "service",
		"file:///srv/git/service":                       "service",
		"":                                              "folder",
	} {
		if got := nameIn(address, "/src/folder"); got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}
