package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
)

// serve starts `lode web` in the project.
func (p *chatProject) serve(args ...string) *browsertest.Server {
	return browsertest.Serve(p.T, p.command(append([]string{"web"}, args...)...))
}

func TestWebPolicyHoldsInTheBrowser(t *testing.T) {
	p := newChatProject(t)
	page := browsertest.Open(t, p.serve())
	// The image's address is the test's own model, which is another origin.
	page.Eval(`(() => {
		const script = document.createElement("script"), image = document.createElement("img");
		script.textContent = "window.ran = true";
		document.body.append(script);
		return new Promise(failed => { image.onerror = () => failed(true); image.src = "` + p.model.URL + `/chat/completions" });
	})()`)
	page.Shots("policy")
	if page.Eval("window.ran") != nil {
		t.Error("an inline script ran")
	}
	faults := strings.Join(page.Faults(), "\n")
	if !strings.Contains(faults, "script-src") || !strings.Contains(faults, "img-src") {
		t.Errorf("the test would not have noticed; it saw: %s", faults)
	}
	page.Expect("Content Security Policy")
	page.Expect(p.model.URL)
}

func TestWebTokenOutlastsAReloadAndReachesNoOtherServer(t *testing.T) {
	server := newChatProject(t).serve()
	page := browsertest.Open(t, server)
	page.WaitFor("textarea")
	page.Reload()
	page.WaitFor("textarea")
	if address := fmt.Sprint(page.Eval("location.href")); strings.Contains(address, server.Token) {
		t.Error(address)
	}
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "heard ", r.Header) }))
	defer neighbour.Close()
	page.Expect(neighbour.URL)
	page.Eval(`void (location.href = "` + neighbour.URL + `")`)
	page.WaitText("heard")
	if seen := fmt.Sprint(page.Text("body"), page.Eval("JSON.stringify([localStorage, sessionStorage, document.referrer])")); strings.Contains(seen, server.Token) {
		t.Error(seen)
	}
}

func TestWebReconnectsInMidRun(t *testing.T) {
	look, releaseLook := held(t, modeltest.Use("read", `{"path":"greet.py"}`))
	look.Text = "Said while the line was down."
	last, releaseLast := held(t, modeltest.Say("The greeting is new."))
	p := newChatProject(t, look, greetEdit, last)
	line := p.serve().Line()
	page := browsertest.Open(t, line.Server)
	page.Expect("net::ERR_")
	page.Type("textarea", "renew the greeting")
	page.Press("Enter")
	page.WaitText("Waiting for the model")

	line.Cut()
	page.WaitText("Reconnecting")
	releaseLook()
	eventually(t, "the run to go on", func() bool { return len(p.model.Requests()) == 2 })
	line.Mend()
	page.WaitText("Change greet.py?")
	onceInOrder(t, page.Text(".conversation"), "renew the greeting", look.Text, "Change greet.py?")

	page.Reload()
	second := page.Another()
	second.Go(fmt.Sprint(page.Eval("location.href")))
	second.Click(`.question button[value="once"]:not([aria-disabled])`)
	page.WaitText(look.Text)
	page.WaitGone(".question")
	releaseLast()
	for _, page := range []*browsertest.Page{page, second} {
		page.WaitText(last.Text)
		onceInOrder(t, page.Text(".conversation"), "renew the greeting", look.Text, last.Text)
	}
	if !p.holds("greet.py", "Welcome") {
		t.Error("the edit was not made")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("waited in vain for " + what)
		}
	}
}

func TestWebAppIsAWindowThatHasTheTokenInNoArgument(t *testing.T) {
	chromium, flags := browsertest.Chromium(t)
	p := newChatProject(t)
	p.env = append(p.env, "PATH="+p.dir)
	if _, err := os.Stat("/Applications"); err != nil && !strings.Contains(p.output("web", "--app"), "needs Chromium") {
		t.Error("there is no browser, and it does not say so")
	}
	p.write("chromium", "#!/bin/sh\necho no display >&2; exit 1\n")
	if out := p.output("web", "--app"); !strings.Contains(out, "no display") {
		t.Error(out)
	}

	p.env = append(p.env, "PATH="+p.dir+":"+os.Getenv("PATH"), "LODE_HOME="+filepath.Join(p.dir, "my home"))
	p.write("chromium", fmt.Sprintf("#!/bin/sh\necho $$ >pid; { echo \"$@\"; env; } >given\nexec %s '%s' \"$@\"\n", chromium, strings.Join(flags, "' '")))
	server := p.serve("--app")
	eventually(t, "the window to open a chat", func() bool {
		_, text := server.Do(server.Request("GET /chats", nil))
		return strings.Contains(text, `"id":`)
	})
	if !p.holds("given", "--user-data-dir="+filepath.Join(p.dir, "my home")) || p.holds("given", server.Token) {
		t.Error("the browser has the token, or no profile of its own")
	}
	data, _ := os.ReadFile(filepath.Join(p.dir, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(data)))
	if err != nil || syscall.Kill(pid, syscall.SIGTERM) != nil {
		t.Fatalf("process %q cannot be closed", data)
	}
	code := server.Wait()
	if left, _ := filepath.Glob(filepath.Join(p.dir, "my home", "window-*")); code != 0 || left != nil {
		t.Errorf("exit %d, and left behind: %v", code, left)
	}
}
