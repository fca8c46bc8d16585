package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/httpurl"
)

const loginTimeout = 10 * time.Minute

// User is the person who signs in.
type User struct {
	// Visit has the user open an address in a browser.
	Visit func(address string)
	// Pasted gives the address that the browser ended at, if it runs on another machine and cannot come back.
	Pasted <-chan string
	Notify func(string)
}

// Login has the user sign in to a server in a browser, and keeps the tokens. An earlier sign-in stays if it fails.
func Login(ctx context.Context, server config.Server, user User) error {
	if !isConfidential(server.URL) {
		return errors.New("its url must be https://, or on this machine, for a token to be sent there")
	}
	ctx, stop := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("nobody signed in within %s", loginTimeout))
	defer stop()
	earlier, err := config.ReadSignIn(server.URL)
	if err != nil {
		return err
	}
	refusal, err := probe(ctx, server)
	if err != nil {
		return err
	}
	defer refusal.Body.Close()
	client := &http.Client{Timeout: requestTimeout} // the SDK keeps discovery from private addresses
	resource, metadata := discover(ctx, client, server.URL, challenge(refusal, "resource_metadata"))
	if metadata == nil && refusal.StatusCode != http.StatusUnauthorized {
		return fmt.Errorf("it asks for no sign-in (HTTP %d), and names no authorization server", refusal.StatusCode)
	} else if metadata != nil && metadata.RegistrationEndpoint == "" && server.OAuth.ClientID == "" {
		return errors.New("it registers no clients by itself: register one with its makers, and set oauth.client_id")
	}
	redirect, err := listen(server.OAuth, user)
	if err != nil {
		return err
	}
	defer redirect.close()

	var signIn config.SignIn
	flow := &auth.AuthorizationCodeHandlerConfig{
		Client: client, RedirectURL: redirect.url, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func(discovered []string) []string {
			if server.OAuth.Scopes != nil {
				return slices.Clone(server.OAuth.Scopes)
			}
			return union(discovered, earlier.WantedScopes)
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil || !isConfidential(args.URL) {
				return nil, errors.New("its page for signing in is not an https:// address")
			}
			signIn.Resource = page.Query().Get("resource")
			return redirect.await(ctx, page)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			signIn.ClientID, signIn.ClientSecret, signIn.Scopes = c.ClientID, c.ClientSecret, c.Scopes
			signIn.TokenURL, signIn.AuthStyle = c.Endpoint.TokenURL, int(c.Endpoint.AuthStyle)
			return oauth2.StaticTokenSource(token), take(&signIn, token)
		},
	}
	identify(flow, server.OAuth)
	handler, err := auth.NewAuthorizationCodeHandler(flow)
	if err != nil {
		return err
	}
	refusal.StatusCode = http.StatusUnauthorized // some servers refuse only a call of a tool
	if err := handler.Authorize(ctx, &http.Request{URL: resource}, refusal); err != nil {
		if metadata == nil && signIn.Resource == "" {
			return fmt.Errorf("it names no authorization server that can be used, and may want a key in headers instead (%w)", err)
		}
		return err
	}
	if metadata != nil && metadata.TokenEndpoint == signIn.TokenURL {
		signIn.RevocationURL = metadata.RevocationEndpoint
	}
	return config.ChangeSignIn(ctx, server.URL, func(s *config.SignIn) error {
		signIn.WantedScopes = earlier.WantedScopes
		*s = signIn
		return nil
	})
}

// identify has the flow use the client of the settings, or else register one.
func identify(flow *auth.AuthorizationCodeHandlerConfig, settings config.OAuth) {
	if settings.ClientID == "" {
		flow.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "lode", RedirectURIs: []string{flow.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	flow.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
	if settings.ClientSecret != "" {
		flow.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
	}
}

// isConfidential reports whether what is sent to address is safe from others on the way.
func isConfidential(address string) bool {
	u, ok := httpurl.Parse(address)
	return ok && (u.Scheme == "https" || httpurl.IsLoopback(u))
}

// probe gets the server's answer to a request without a token, which says where to sign in.
func probe(ctx context.Context, server config.Server) (*http.Response, error) {
	ping := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, ping)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range server.Headers {
		request.Header.Set(name, value)
	}
	if request.Header.Get("Authorization") != "" || request.URL.User != nil {
		return nil, errors.New("its settings give it credentials already: remove them to sign in instead")
	}
	response, err := newClient().Do(request)
	if err != nil {
		return nil, fmt.Errorf("it cannot be reached: %w", errors.Unwrap(err)) // without its address
	}
	response.Body.Close()
	response.Body = http.NoBody
	return response, nil
}

// discover finds what the server calls itself, and its authorization server's metadata, which may be nil. The SDK
// demands the very address that is in use, but servers differ from it by a query, a last slash or the whole path.
func discover(ctx context.Context, client *http.Client, address, named string) (*url.URL, *oauthex.AuthServerMeta) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	resource, _ := httpurl.Parse(address) // Login has checked it
	origin := resource.Scheme + "://" + resource.Host
	path := strings.TrimSuffix(resource.EscapedPath(), "/")
	issuer := origin
search:
	for _, place := range []string{named, origin + wellKnown + path, origin + wellKnown} {
		for _, spelling := range slices.Compact([]string{address, origin + path, origin + path + "/", origin, origin + "/"}) {
			found, err := oauthex.GetProtectedResourceMetadata(ctx, place, spelling, client)
			if err == nil && len(found.AuthorizationServers) > 0 {
				resource, _ = httpurl.Parse(spelling)
				issuer = found.AuthorizationServers[0]
				break search
			}
		}
	}
	metadata, _ := auth.GetAuthServerMetadata(ctx, issuer, client) // the flow meets the same fault, and reports it
	return resource, metadata
}
