package provider

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/httpurl"
)

// endpoint is a provider with its address and key settled.
type endpoint struct {
	provider
	base           *url.URL
	key, keySource string
	catalog        string // the preset whose models it has, if any
	hosted         bool   // it is at a preset's own host
	readOnly       bool   // what it says is not cached
}

// locate settles where p is, and which key goes there. baseURL may be empty.
func (p provider) locate(settings *config.Settings, baseURL string) (endpoint, error) {
	if baseURL == "" && p.address == "" && p.addressVariables != nil {
		return endpoint{}, badChoice("%s needs an address: set %s, or base_url under [profiles.%[1]s]", p.name, p.addressVariables[0])
	}
	base, err := parseBaseURL(cmp.Or(baseURL, p.address))
	if err != nil {
		return endpoint{}, err
	}
	if strings.HasPrefix(p.root, base.Path) {
		base.Path = p.root
	}
	e := endpoint{provider: p, base: base}
	if p.preset || p.addressVariables != nil {
		e.catalog = p.name
	}
	login := p.name
	if owner, ok := presetAt(base); ok {
		e.hosted, e.catalog, e.dialect, e.metered = true, owner.name, owner.dialect, owner.metered
		e.maxImages = owner.maxImages
		if p.routes == nil || p.routes[0].orChat { // a format that the user named stands
			e.routes = owner.routes
		}
		if owner.name != p.name && (p.preset || hasPresetVariable(p)) { // a preset's host gets that preset's key, under any name
			login, e.variables = owner.name, owner.variables
		}
	}
	e.key, e.keySource = settings.Key(login, e.variables...)
	if key := strings.TrimSpace(os.Getenv(anyKeyVariable)); key != "" && baseURL != "" {
		e.key, e.keySource = key, anyKeyVariable
	}
	switch {
	case e.key != "" || len(e.variables) == 0 || p.local && !e.hosted || httpurl.IsLoopback(base):
		return e, nil
	case baseURL != "" && !e.hosted:
		return e, noKey(base, anyKeyVariable+" (to any word, if the server checks none)")
	}
	return e, noKey(base, e.variables[0]+", or run `lode login "+login+"`")
}

// ErrNoKey marks a [ChoiceError] that logging in would mend.
var ErrNoKey = errors.New("no key")

func noKey(base *url.URL, remedy string) error {
	return errkind.Mark(ErrNoKey, badChoice("%s needs a key: set %s", base.Host, remedy))
}

// route gives the way to the model, and the address at its end.
func (e endpoint) route(name string) (route, *url.URL) {
	for _, r := range e.routes {
		if e.format != openAIFormat || !regexp.MustCompile(r.models).MatchString(name) {
			continue
		}
		base := *e.base
		if r.under != "" {
			base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/v1"), "/"+r.under) + "/" + r.under + "/v1"
		}
		r.orChat = r.orChat && !e.hosted
		return r, &base
	}
	return route{format: e.format}, e.base
}

func hasPresetVariable(p provider) bool {
	return len(p.variables) > 0 && slices.ContainsFunc(presets, func(preset provider) bool { return slices.Contains(preset.variables, p.variables[0]) })
}

func parseBaseURL(text string) (*url.URL, error) {
	trimmed := strings.TrimRight(text, "/")
	for _, route := range []string{"/chat/completions", "/responses", "/messages", "/api/chat"} {
		trimmed = strings.TrimSuffix(trimmed, route)
	}
	base, ok := httpurl.Parse(trimmed)
	if !ok {
		return nil, badChoice("the base URL %q is not an http:// or https:// address", text)
	}
	return base, nil
}

// scarce reports whether the model is on the user's own machine or network, or on a known free tier.
func (e endpoint) scarce(name string) bool {
	return e.format == ollamaFormat || e.nearby() || strings.HasSuffix(name, ":free")
}

// nearby reports whether the server is on the user's own machine or network.
func (e endpoint) nearby() bool {
	host := e.base.Hostname()
	return e.local || httpurl.IsLoopback(e.base) || net.ParseIP(host).IsPrivate() || strings.HasSuffix(host, ".local")
}
