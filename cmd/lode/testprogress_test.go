package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	pt "github.com/lode/lode/internal/testkit/ptytest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// newGatedModule has the model edit the package near of a Go module. The tests of that package and of far each wait
// for pass to be called with its name.
func newGatedModule(t *testing.T) (d *desk, pass func(name string)) {
	testenv.Slow(t, "it runs go test")
	d = newDesk(t, modeltest.Use("write", `{"path":"near/a.go","content":"package near\n"}`), modeltest.Say("Done."))
	const test = `package %s
import ("os"; "testing"; "time")
func TestGate(t *testing.T) {
	for range 3000 {
		if _, err := os.Stat(%q); err == nil { return }
		time.Sleep(10 * time.Millisecond)
	}
}`
	files := map[string]string{"go.mod": "module gated\n\ngo 1.22\n"}
	for _, name := range []string{"near", "far"} {
		files[name+"/a_test.go"] = fmt.Sprintf(test, name, d.dir+"/"+name)
	}
	testenv.Write(t, d.root, files)
	cache := must[[]byte](t)(exec.Command("go", "env", "GOCACHE").Output())
	d.env = append(d.env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=-vet=off")
	return d, func(name string) { testenv.Write(t, d.dir, map[string]string{name: ""}) }
}

func TestChatFollowsTheTests(t *testing.T) {
	d, pass := newGatedModule(t)
	s := pt.Start(t, d.lode("-C", d.root, "--yes", "--remember=false"), pt.Options{})
	s.WaitFor("local:small")
	s.Send("add a file", pt.Enter)
	s.WaitFor("go test ./near", "closest to the change")
	pass("near")
	s.WaitFor("go test ./...", "whole suite")
	s.WaitGone("./near")
	pass("far")
	awaitEnd(s, "passed")
}

func TestPageFollowsTheTests(t *testing.T) {
	d, pass := newGatedModule(t)
	page := openWorkPage(t, browsertest.Serve(t, d.lode("-C", d.root, "web", "--port=0", "--yes", "--remember=false")))
	page.send("add a file")
	page.WaitText("go test ./near")
	pass("near")
	page.WaitText("whole suite")
	page.Reload()
	page.WaitText("whole suite")
	page.Shots("test-progress")
	pass("far")
	page.awaitEnds(1)
}

func TestACPFollowsTheTests(t *testing.T) {
	d, pass := newGatedModule(t)
	pass("near")
	pass("far")
	h := d.start()
	id := h.open(d.root).SessionId
	h.say(id, "add a file", ended)
	inOrder(t, h.screen(id), "execute completed: go test ./... ")
	inOrder(t, asJSON(h.updates[id]), "go test ./near (closest to the change)", "go test ./... (whole suite)")
}
