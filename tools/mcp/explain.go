package mcp

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

// explain makes one safe line of an error, which may quote the server or its address.
func (d *Definition) explain(err error) error {
	if err == nil {
		return nil
	}
	secrets := slices.Concat(d.Secrets, slices.Collect(maps.Values(d.Env)))
	for _, value := range d.Headers {
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
	}
	if u, err := url.Parse(d.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, u.User.Username(), password, u.EscapedPath(), u.RawQuery)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	text := textsize.Head(err.Error(), 64<<10)
	for _, value := range secrets {
		if len(value) >= 6 { // less would match ordinary words
			text = strings.ReplaceAll(text, value, secret.Mask)
		}
	}
	text = strings.Join(strings.Fields(secret.NewFinder().Redact(text)), " ")
	return errors.New(defuse.Tags(term.CleanLine(textsize.Head(text, 700))))
}
