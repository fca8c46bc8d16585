// Package oauth signs in to MCP servers, and keeps their tokens fresh. Only [Login] involves the user.
//
// Its names may change in any release.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lode/lode/internal/config"
)

const (
	requestTimeout = 20 * time.Second
	expiryMargin   = 30 * time.Second // a token is renewed this long before it expires
	maxScopes      = 100
)

// ErrSignIn is wrapped by the errors that signing in would mend.
var ErrSignIn = errors.New("it needs you to sign in")

// newClient follows no redirect, which could take a token or a secret to another host.
func newClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Account is the user's sign-in at one server, if there is one. It reads the stored tokens at each use, and so
// follows what other processes do. It is safe for concurrent use.
type Account struct {
	URL  string
	seen sync.Map // its keys are the secrets that have passed through
}

// Secrets are all that the account has held in this process.
func (a *Account) Secrets() (secrets []string) {
	for secret := range a.seen.Range {
		secrets = append(secrets, secret.(string))
	}
	return secrets
}

// Send sends a request with the access token, and once more with a new one if that is refused.
func (a *Account) Send(request *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	ctx, refused := request.Context(), ""
	for {
		token, err := a.token(ctx, refused)
		if err != nil {
			return nil, err
		}
		attempt := request.Clone(ctx)
		if token != "" {
			attempt.Header.Set("Authorization", "Bearer "+token)
		}
		if request.GetBody != nil {
			attempt.Body, _ = request.GetBody() // it is in memory
		}
		response, err := send(attempt)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusForbidden && challenge(response, "error") == "insufficient_scope" {
			response.Body.Close()
			return nil, a.want(ctx, challenge(response, "scope"))
		} else if response.StatusCode != http.StatusUnauthorized {
			return response, nil
		}
		response.Body.Close()
		if token == "" {
			return nil, ErrSignIn
		} else if refused != "" {
			return nil, fmt.Errorf("%w again, as it refuses the token", ErrSignIn)
		}
		refused = token
	}
}

// challenge is a parameter of the response's WWW-Authenticate header.
func challenge(response *http.Response, name string) (value string) {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a broken one says nothing
	for _, c := range challenges {
		value = cmp.Or(value, c.Params[name])
	}
	return value
}

// want notes scopes for the next sign-in to ask for.
func (a *Account) want(ctx context.Context, scopes string) error {
	err := config.ChangeSignIn(ctx, a.URL, func(s *config.SignIn) error {
		s.WantedScopes = union(s.WantedScopes, s.Scopes, strings.Fields(fmt.Sprintf("%.1000s", scopes)))
		s.WantedScopes = s.WantedScopes[:min(len(s.WantedScopes), maxScopes)]
		return nil
	})
	return cmp.Or(err, fmt.Errorf("%w again, to allow %.200q", ErrSignIn, scopes))
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// token is an access token other than the refused one, or empty if the user has not signed in.
func (a *Account) token(ctx context.Context, refused string) (string, error) {
	lasts := func(s config.SignIn, margin time.Duration) bool {
		return s.AccessToken == "" || s.AccessToken != refused && (s.Expiry.IsZero() || time.Until(s.Expiry) > margin)
	}
	signIn, err := config.ReadSignIn(a.URL)
	a.note(signIn)
	if err != nil || lasts(signIn, expiryMargin) {
		return signIn.AccessToken, err
	}
	err = config.ChangeSignIn(ctx, a.URL, func(s *config.SignIn) (err error) {
		if s.AccessToken == signIn.AccessToken { // or else another process was first
			err = refresh(ctx, s)
		}
		signIn = *s
		return err
	})
	a.note(signIn)
	if err != nil && !lasts(signIn, 0) {
		return "", err
	}
	return signIn.AccessToken, nil
}

func (a *Account) note(signIn config.SignIn) {
	for _, secret := range signIn.Secrets() {
		if secret != "" {
			a.seen.Store(secret, true)
		}
	}
}

// refresh is not cancelled with ctx: the old refresh token may be spent as soon as it is sent.
func refresh(ctx context.Context, s *config.SignIn) error {
	ended := fmt.Errorf("%w again, as the sign-in has ended", ErrSignIn)
	if s.RefreshToken == "" {
		return ended
	}
	// Unlike oauth2.Config, this can send the resource, as MCP demands.
	request := clientcredentials.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, TokenURL: s.TokenURL, AuthStyle: oauth2.AuthStyle(s.AuthStyle),
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.RefreshToken}, "resource": {s.Resource}},
	}
	token, err := request.Token(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, newClient()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refusal.Response.StatusCode; status < 500 && status != http.StatusTooManyRequests {
			return ended
		}
		return fmt.Errorf("its sign-in cannot be renewed now: HTTP %d", refusal.Response.StatusCode)
	} else if err != nil {
		return fmt.Errorf("its sign-in cannot be renewed now: %w", err)
	}
	return take(s, token)
}

func take(s *config.SignIn, token *oauth2.Token) error {
	if err := config.CheckKey(token.AccessToken); err != nil {
		return fmt.Errorf("its access token cannot be used: %w", err)
	} else if len(token.RefreshToken)+len(s.ClientID)+len(s.ClientSecret) > config.MaxKey {
		return fmt.Errorf("its refresh token and client are longer than the limit of %d KiB", config.MaxKey>>10)
	}
	s.AccessToken, s.RefreshToken, s.Expiry = token.AccessToken, cmp.Or(token.RefreshToken, s.RefreshToken), token.Expiry
	return nil
}

// Logout forgets the sign-in for the server at address, and reports whether there was one and the server revoked it.
func Logout(ctx context.Context, address string) (had, revoked bool, err error) {
	var old config.SignIn
	err = config.ChangeSignIn(ctx, address, func(s *config.SignIn) error {
		old, *s = *s, config.SignIn{}
		return nil
	})
	if err != nil || old.AccessToken == "" {
		return false, false, err
	}
	refreshRevoked := old.RefreshToken == "" || revoke(ctx, old, old.RefreshToken)
	accessRevoked := revoke(ctx, old, old.AccessToken)
	return true, refreshRevoked && accessRevoked, nil
}

// revoke follows RFC 7009.
func revoke(ctx context.Context, s config.SignIn, token string) bool {
	form := url.Values{"token": {token}, "client_id": {s.ClientID}}
	inHeader := s.ClientSecret != "" && oauth2.AuthStyle(s.AuthStyle) != oauth2.AuthStyleInParams
	if s.ClientSecret != "" && !inHeader {
		form.Set("client_secret", s.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil || !isConfidential(s.RevocationURL) {
		return false
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(s.ClientID), url.QueryEscape(s.ClientSecret))
	}
	response, err := newClient().Do(request)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}
