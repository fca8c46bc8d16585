package config

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// signInsFile has a [SignIn] for each MCP server, under the server's address and never its name, which any project may reuse.
const signInsFile = "mcp-credentials.json"

// SignIn is what OAuth has given for one MCP server, with all that is needed to renew and revoke it.
type SignIn struct {
	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"`        // those that were asked for
	WantedScopes []string  `json:"wanted_scopes,omitempty"` // those that the server has since found missing

	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret,omitempty"`
	AuthStyle     int    `json:"auth_style,omitempty"` // an oauth2.AuthStyle
	Resource      string `json:"resource"`
	TokenURL      string `json:"token_url"`
	RevocationURL string `json:"revocation_url,omitempty"`
}

// Secrets are the values that must not be shown. Some may be empty.
func (s SignIn) Secrets() []string { return []string{s.AccessToken, s.RefreshToken, s.ClientSecret} }

// ReadSignIn gives the sign-in for the server at address. Without one, its AccessToken is empty.
func ReadSignIn(address string) (SignIn, error) {
	home, err := Home()
	if err != nil {
		return SignIn{}, nil //nolint:nilerr // without a home nothing is kept
	}
	all, err := readSignIns(home)
	return all[address], err
}

func readSignIns(home string) (map[string]SignIn, error) {
	entries, err := store(filepath.Join(home, signInsFile)).read()
	all := map[string]SignIn{}
	for address, entry := range entries {
		var signIn SignIn
		if json.Unmarshal([]byte(entry), &signIn) == nil { // signing in again replaces a damaged one
			all[address] = signIn
		}
	}
	return all, err
}

// ChangeSignIn keeps what change makes of a server's sign-in, or forgets it if no AccessToken is left. One process at
// a time does so, since a refresh token may be good for one use only. ctx ends only the wait for that turn.
func ChangeSignIn(ctx context.Context, address string, change func(*SignIn) error) error {
	home, err := Home()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(address))
	lock := flock.New(filepath.Join(home, fmt.Sprintf("%s.%x.lock", signInsFile, sum[:4])), flock.SetPermissions(0o600))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	signIn, err := ReadSignIn(address)
	if err != nil {
		return err
	}
	if err := change(&signIn); err != nil {
		return err
	}
	var entry []byte
	if signIn.AccessToken != "" {
		entry, err = json.Marshal(signIn)
	}
	if err == nil {
		_, _, err = update(signInsFile, map[string]string{address: string(entry)})
	}
	return err
}
