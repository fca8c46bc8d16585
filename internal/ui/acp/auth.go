package acp

import (
	"context"
	"encoding/json"
	"os"

	sdk "github.com/coder/acp-go-sdk"
)

const signInMethod = "login"

// authMethods has the host run `lode acp --login` in its terminal if it can, and otherwise tells the user to.
func authMethods(host sdk.ClientCapabilities) []sdk.AuthMethod {
	const name, about = "Set up a model", "Choose a provider and enter its key, or use a local model"
	if host.Auth.Terminal {
		method := sdk.AuthMethodTerminalInline{
			Type: "terminal", Id: signInMethod, Name: name, Description: new(about), Args: []string{"--login"},
		}
		return []sdk.AuthMethod{{Terminal: &method}}
	}
	method := sdk.AuthMethodAgent{
		Id: signInMethod, Name: "I have set up a model",
		Description: new("First run `lode acp --login` in a terminal, or put the provider's key in its variable"),
	}
	// Zed and others had this form before the protocol had one.
	if program, err := os.Executable(); err == nil && string(host.Meta["terminal-auth"]) == "true" {
		method.Name, method.Description = name, new(about)
		run, _ := json.Marshal(map[string]any{"label": name, "command": program, "args": []string{"acp", "--login"}}) // only strings
		method.Meta = sdk.Meta{"terminal-auth": run}
	}
	return []sdk.AuthMethod{{Agent: &method}}
}

// Authenticate only checks, since each session reads the settings and keys anew.
func (s *server) Authenticate(ctx context.Context, req sdk.AuthenticateRequest) (response sdk.AuthenticateResponse, err error) {
	if req.MethodId != signInMethod {
		return response, invalid("lode has no auth method %.40q, only %q", req.MethodId, signInMethod)
	}
	asked := s.lastAsked.Load()
	if asked == nil { // without a folder, it is not known which settings count
		return response, nil
	}
	setup, err := s.launcher.Setup(*asked)
	if err == nil {
		err = setup.OpenModel(ctx)
	}
	return response, requestError(err)
}

func (*server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}
