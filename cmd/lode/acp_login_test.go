package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/ptytest"
)

func TestACPSignsInWithoutARestart(t *testing.T) {
	d := newDesk(t, modeltest.Say("Hello."), modeltest.Reply{Status: 401, Text: "revoked"}, modeltest.Say("Hello again."))
	d.settle("")
	routes, model := http.NewServeMux(), must[*url.URL](t)(url.Parse(strings.TrimSuffix(d.model.URL, "/v1")))
	routes.Handle("/", httputil.NewSingleHostReverseProxy(model))
	routes.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": [{"id": "small"}]}`)
	})
	server := httptest.NewServer(routes)
	defer server.Close()

	h := d.start()
	offered := func(host sdk.ClientCapabilities) []sdk.AuthMethod {
		request := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: host}
		return must[sdk.InitializeResponse](t)(h.conn.Initialize(t.Context(), request)).AuthMethods
	}
	plain := offered(sdk.ClientCapabilities{})[0].Agent
	inOrder(t, asJSON(plain), "lode acp --login")
	inOrder(t, asJSON(offered(sdk.ClientCapabilities{Meta: sdk.Meta{"terminal-auth": json.RawMessage("true")}})), `"args":["acp","--login"]`)
	method := offered(sdk.ClientCapabilities{Auth: sdk.AuthCapabilities{Terminal: true}})[0].Terminal

	_, err := h.conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: d.root, McpServers: []sdk.McpServer{}})
	inOrder(t, fmt.Sprint(err), "-32000", "no model is set up")
	_, err = h.conn.Authenticate(t.Context(), sdk.AuthenticateRequest{MethodId: plain.Id})
	inOrder(t, fmt.Sprint(err), "-32000")

	_, err = d.start("-m", "groq:any").conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: d.root, McpServers: []sdk.McpServer{}})
	inOrder(t, fmt.Sprint(err), "-32000", "needs a key")

	signIn := func() *ptytest.Terminal {
		s := ptytest.Start(t, d.lode(append([]string{"acp", "--remember=false"}, method.Args...)...), ptytest.Options{Width: 120, Height: 60})
		s.WaitFor("Which model should lode use")
		return s
	}
	s := signIn()
	s.Send("4", ptytest.Enter)
	s.WaitFor("Whose key?")
	s.Send(ptytest.Ctrl('c'))
	s.WaitFor(">\n\nWhich model")
	if s.Send(ptytest.Ctrl('c')); s.Wait() == 0 {
		t.Error("giving up counts as success")
	}
	s.CheckRestored()

	const key = "sk-the-editors-key"
	s = signIn()
	s.Send("3", ptytest.Enter)
	for _, step := range [][2]string{{"Its address", server.URL + "/v1"}, {"not shown", key}, {"Which model of this server", ""},
		{"How many tokens", "32k"}} {
		s.WaitFor(step[0])
		s.Send(step[1] + ptytest.Enter)
	}
	s.WaitFor("32,000 tokens")
	if s.WaitFor("saved as the default"); s.Wait() != 0 || strings.Contains(s.Raw(), key) {
		t.Fatalf("exit %d:\n%s", s.Wait(), s.Raw())
	}
	must[sdk.AuthenticateResponse](t)(h.conn.Authenticate(t.Context(), sdk.AuthenticateRequest{MethodId: plain.Id}))
	id := h.open(d.root).SessionId
	h.say(id, "hi", ended)

	_, err = h.prompt(id, sdk.TextBlock("again"))
	inOrder(t, fmt.Sprint(err), "-32000", "revoked")
	login := d.lode("login", "local")
	login.Stdin = strings.NewReader("sk-the-new-key")
	must[[]byte](t)(login.CombinedOutput())
	h.say(id, "again", ended)
	requests := d.model.Requests()
	if got := requests[0].Authorization + ", " + requests[2].Authorization; got != "Bearer "+key+", Bearer sk-the-new-key" {
		t.Errorf("the model got %q", got)
	}
}
