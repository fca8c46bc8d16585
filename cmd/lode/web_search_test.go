package main

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/browsertest"
)

func TestWebSearchOffersWhatWorksAndSaysWhatItDid(t *testing.T) {
	p := newChatProject(t)
	p.write("farewell.py", "def farewell(name):\n    return 'Goodbye ' + name\n")
	page := browsertest.Open(t, p.serve())
	page.WaitFor(".talk textarea")
	page.Press("Alt+2")
	page.Wait(`[...document.querySelectorAll(".search option")].map(option => option.value).join() === ",bm25"`)

	page.Type(".search [name=q]", "farewlel")
	page.WaitText(`Searched for "farewell"`)
	page.Shots("search-corrected")
	page.Eval(`document.querySelector(".search [name=q]").value = ""`)
	page.Type(".search [name=q]", "kubernetes ingress certificate rotation name")
	page.WaitText("Weak match")
}

func TestWebSearchByMeaningWithoutAnEmbedder(t *testing.T) {
	p := newChatProject(t)
	for embedder, want := range map[string]struct {
		status int
		says   string
	}{
		"none":     {http.StatusBadRequest, "the embedder is turned off"},
		"nonsense": {http.StatusBadRequest, "unknown embedder"},
		"default":  {http.StatusFailedDependency, "HF_HUB_OFFLINE"},
	} {
		cmd := exec.Command("lode", "web", "--embedder", embedder, "-m", "anthropic:has-no-key")
		cmd.Dir, cmd.Env = p.dir, slices.Concat(p.env, []string{"HF_HUB_OFFLINE=1", "LODE_MODEL_DIR=" + t.TempDir()})
		server := browsertest.Serve(t, cmd)
		var chat struct{ ID string }
		server.Call("POST /chats", nil, &chat)
		status, body := server.Do(server.Request("POST /chats/"+chat.ID+"/search", map[string]any{"query": "greet", "mode": "dense"}))
		if status != want.status || !strings.Contains(body, want.says) {
			t.Errorf("%s: %d %s", embedder, status, body)
		}
		var offered struct{ Modes []string }
		server.Call("GET /chats/"+chat.ID+"/search/modes", nil, &offered)
		if len(offered.Modes) != 1 || offered.Modes[0] != "bm25" {
			t.Errorf("%s: the modes are %v", embedder, offered.Modes)
		}
	}
}
