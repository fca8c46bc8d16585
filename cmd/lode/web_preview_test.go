package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// openPreview shows the panel. What a previewed page posts to its parent is then in window.heard.
func openPreview(t *testing.T, server *browsertest.Server) workPage {
	page := openWorkPage(t, server)
	page.Expect("a request to http://127.0.0.1:")
	page.Press("Alt+w")
	page.Click("#bench-tab-preview")
	page.Eval(`addEventListener("message", event => window.heard = event.data)`)
	return page
}

func (p workPage) preview(address string) {
	p.Eval(`document.querySelector("#bench-preview input").value = window.heard = ""`)
	p.Type("#bench-preview input", address)
	p.Press("Enter")
}

const previewedScript = `
const tried = async (what) => { try { return String(await what()) } catch { return "refused" } };
const socket = new WebSocket("ws://" + location.host + "/live");
parent.postMessage([
	location.pathname,
	await new Promise(done => socket.onmessage = event => done(event.data)),
	await tried(async () => (await fetch("/whoami", {method: "POST"})).text()),
	document.cookie,
	localStorage.getItem("lode.v1.token"),
	await tried(() => parent.localStorage.length),
	await tried(() => fetch("%[1]s/api/v1/sessions")),
	await tried(() => top.location = "/whoami"),
].map(String).join(" | "), "*");`

func TestWebPreviewShowsAServerApartFromLode(t *testing.T) {
	server := newChatProject(t).serve()
	site := http.NewServeMux()
	site.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "ada", SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, "http://"+r.Host+"/home", http.StatusFound)
	})
	site.HandleFunc("/home", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Frame-Options", "DENY")
		fmt.Fprint(w, `<!doctype html><h1>A shop</h1><script type="module" src="/app.js"></script>`)
	})
	site.HandleFunc("/app.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, previewedScript, server.Origin)
	})
	site.HandleFunc("/plain.js", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "window.reached = true") })
	site.HandleFunc("/whoami", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Cookie")) })
	site.HandleFunc("/live", func(w http.ResponseWriter, r *http.Request) {
		if socket, err := websocket.Accept(w, r, nil); err == nil { // which checks the origin
			_ = socket.Write(r.Context(), websocket.MessageText, []byte("live"))
			_ = socket.Close(websocket.StatusNormalClosure, "")
		}
	})
	dev := httptest.NewServer(site)
	defer dev.Close()

	page := openPreview(t, server)
	for _, refusal := range []string{"/api/v1/sessions", "allow-top-navigation", "status of 400", "/plain.js", "status of 502"} {
		page.Expect(refusal)
	}
	page.preview(dev.URL)
	page.Wait("window.heard")
	if got := page.Eval("heard"); got != "/home | live | user=ada | user=ada | null | refused | refused | refused" {
		t.Errorf("the previewed page found: %v", got)
	}
	page.Shots("bench-preview")

	// Another server's page is sent the first preview's cookie, as their host is the same, and still gets nothing.
	first := page.Eval(`new URL(document.querySelector("#bench-preview iframe").src).origin`)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<script src="%s/plain.js"></script><script>parent.postMessage(String(window.reached), "*")</script>`, first)
	}))
	defer other.Close()
	page.preview(other.URL)
	page.Wait(`window.heard === "undefined"`)
	page.Reload()
	page.WaitFor("#bench-preview iframe")

	page.preview(server.Origin)
	page.WaitText("is lode's own")
	dev.Close()
	page.preview(dev.URL)
	page.WaitText("nothing listens on " + strings.TrimPrefix(dev.URL, "http://"))
	page.Shots("bench-preview-nothing")
}

func TestWebPreviewOffersABackgroundJobsServer(t *testing.T) {
	_, err := exec.LookPath("python3")
	testenv.Need(t, "python3", err)
	p := newChatProject(t, modeltest.Use("bash", `{"command": "python3 -m http.server 0 -b 127.0.0.1", "background": true}`), modeltest.Say("It runs."))
	p.write("index.html", `<h1>From a job</h1><script>parent.postMessage("from a job", "*")</script>`)
	page := openPreview(t, p.serve("--yes"))
	page.send("serve this folder")
	page.WaitText("It runs.")
	page.ClickText(".b-ports button", "http.server")
	page.Wait(`window.heard === "from a job"`)
	page.Shots("bench-preview-job")
}
