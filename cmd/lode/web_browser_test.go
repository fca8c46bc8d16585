package main

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/browsertest"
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
