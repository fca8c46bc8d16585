package main

import (
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

func TestWebGuards(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	p := newChatProject(t)
	server := p.serve()
	ask := asker(t, server)
	address, _ := url.Parse(server.Origin)
	if port := address.Port(); address.Hostname() != "127.0.0.1" || !strings.Contains(p.output("web", "--port", port), "port "+port+" is in use") {
		t.Errorf("%s is not on loopback, or was taken twice", address)
	}
	if out := p.output("web", "--port", "70000"); !strings.Contains(out, "from 1 to 65535") {
		t.Error(out)
	}
	if p.serve().Token == server.Token {
		t.Error("two servers have one token")
	}
	for _, try := range []struct {
		header, value string
		status        int
	}{
		{"Authorization", "", 401}, {"Authorization", "Bearer ", 401}, {"Authorization", server.Token, 401},
		{"Authorization", "Bearer " + server.Token[1:], 401}, {"Authorization", "Bearer " + server.Token + "A", 401},
		{"Host", "rebound.invalid:" + address.Port(), 403}, {"Host", "127.0.0.1", 403}, {"Host", "localhost:1", 403},
		{"Host", "localhost:" + address.Port(), 200},
		{"Origin", "null", 403}, {"Origin", "http://127.0.0.1:1", 403}, {"Origin", "https://" + address.Host, 403},
		{"Origin", server.Origin, 200},
	} {
		request := server.Request("GET /sessions?token="+server.Token, nil)
		if request.Header.Set(try.header, try.value); try.header == "Host" {
			request.Host = try.value // the connection still goes to the server
		}
		wantAnswer(t, server, request, try.status)
	}

	ask("GET /nothing", nil, 404, "docs/reference.md")
	ask("PUT /chats", nil, 405, "GET, POST")
	ask("GET /sessions/..%2Fconfig", nil, 404)
	ask("POST /chats", jsonBody{"folder": "."}, 400, "folder")
	ask("POST /chats", []int{1}, 400, "JSON")
	large := strings.Repeat("x", 32<<20)
	for _, stated := range []bool{true, false} {
		request := server.Request("POST /chats", jsonBody{"dir": large})
		if request.Header.Set("Expect", "100-continue"); !stated {
			request.ContentLength = -1
		}
		wantAnswer(t, server, request, 413, "32 MiB")
	}

	response, err := http.Get(server.Origin)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	policy := response.Header.Get("Content-Security-Policy")
	if !strings.Contains(string(page), "<title>") || strings.Contains(string(page), server.Token) || len(response.Cookies()) > 0 {
		t.Errorf("the page, without a token: %v\n%s", response.Header, page)
	}
	if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") ||
		response.Header.Get("X-Content-Type-Options") != "nosniff" || response.Header.Get("Referrer-Policy") != "no-referrer" {
		t.Error(response.Header)
	}
}

func TestWebKeepsKeysFromThePage(t *testing.T) {
	const key = "a-made-up-key-for-the-test"
	p := newChatProject(t, modeltest.Use("read", `{"path":"notes.txt"}`), modeltest.Say("It says "+key+"."))
	p.env = append(p.env, "OPENAI_API_KEY="+key)
	p.write("notes.txt", "mine is "+key+"\n")
	server := p.serve()
	ask, c := asker(t, server), openAPIChat(server, nil)
	id := c.task("read notes.txt", "It says")
	c.post("input", jsonBody{"text": "!cat notes.txt"})
	c.Next("shell", `"ending"`)
	seen := c.Log + ask("GET /chats/"+c.id+"/history", nil, 200, "mine is") + ask("GET /sessions/"+id+"/export?format=jsonl", nil, 200, "It says")
	if strings.Contains(seen, key) {
		t.Error(seen)
	}
}

func TestWebTokenIsHiddenFromCommands(t *testing.T) {
	_, err := sandbox.Bubblewrap(t.Context(), sandbox.Policy{})
	testenv.Need(t, "bubblewrap", err)
	p := newChatProject(t, modeltest.Use("bash", `{"command":"sh look.sh"}`), modeltest.Say("Looked."))
	p.write("look.sh", "env; cat ~/plain ~/.config/chromium/History ~/.mozilla/places $LODE_HOME/window-1/start.html")
	user := t.TempDir()
	p.env = append(p.env, "HOME="+user, "LODE_HOME="+filepath.Join(user, "lode"))
	server := p.serve("--permission", "bypass", "--sandbox-read", "~/plain")
	testenv.Write(t, user, map[string]string{
		"plain": "not hidden", ".config/chromium/History": server.Address, ".mozilla/places": server.Address, "lode/window-1/start.html": server.Address,
	})
	openAPIChat(server, nil).task("look", "Looked.")
	if result := p.model.Requests()[1].Last(); !strings.Contains(result, "not hidden") || strings.Contains(result, server.Token) {
		t.Error(result)
	}
}
