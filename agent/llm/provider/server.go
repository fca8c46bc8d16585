package provider

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/httpurl"
)

// Server is an OpenAI-compatible address that the user wants as a profile.
type Server struct {
	Profile string
	base    *url.URL
	saved   bool // the profile exists already
}

// NewServer names a profile for address, or finds the one that it has. It writes nothing.
func NewServer(settings *config.Settings, address string) (Server, error) {
	base, err := parseBaseURL(address)
	if err != nil { // the text may be a key, so it is not repeated
		return Server{}, badChoice("that is not an address: it begins with http:// or https://")
	}
	if base.User != nil || base.RawQuery != "" {
		return Server{}, badChoice("give the address without a password or a query: a key is asked for next")
	}
	for name, profile := range settings.Profiles {
		if strings.TrimRight(profile.BaseURL, "/") == base.String() && profile.Format == openAIFormat {
			return Server{name, base, true}, nil
		}
	}
	stem := strings.Trim(strings.NewReplacer(":", "-", "[", "", "]", "").Replace(strings.ToLower(base.Host)), "-")
	if httpurl.IsLoopback(base) {
		stem = "local"
	}
	taken := map[string]bool{}
	for _, name := range append(append(LoginNames(settings), settings.Report().Logins...), "ollama") { // an old login's key is not for this address
		taken[name] = true
	}
	name := stem
	for n := 2; taken[name]; n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return Server{name, base, false}, nil
}

// Models asks the server for its own. One that answers and keeps no such list has none, and no error.
func (s Server) Models(ctx context.Context, key string) (models []Listing, err error) {
	if key != "" {
		if err := config.CheckKey(key); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	e := endpoint{provider: provider{name: s.Profile, format: openAIFormat}, base: s.base, key: key}
	if owner, ok := presetAt(s.base); ok {
		e.hosted, e.catalog = true, owner.name
	}
	list, err := askAll(ctx, e.lookups())
	_, answered := errors.AsType[*llm.Error](err)
	switch {
	case err != nil && !answered:
		return nil, fmt.Errorf("%w: check the address, and that the server runs", err)
	case errors.Is(err, llm.ErrKeyRefused) && (!s.saved || key != ""):
		return nil, badChoice("%s refuses the key, or wants one", s.base.Host)
	}
	return e.listings(list), nil // without a list the user names the model
}

// Keep adds the profile to the user's settings, and keeps its key if it has one.
func (s Server) Keep(key string) (err error) {
	if !s.saved {
		_, err = config.SaveProfile(s.Profile, s.base.String())
	}
	if err == nil && key != "" {
		_, err = config.Login(s.Profile, key)
	}
	return err
}
