package main

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestPageGetsBackAMessageWhoseTaskFailedMeanwhile(t *testing.T) {
	failure, release := held(t, modeltest.Reply{Status: 400, Text: "no"})
	server := newChatProject(t, failure).serve()
	page := openWorkPage(t, server)
	page.send("first question")
	page.WaitText("Waiting for the model")
	page.Type(pageField, "and then this")
	page.Press("Alt+Enter")
	page.WaitFor(".waiting > *")
	page.Press("Alt+n")
	page.WaitFor(".welcome:not([hidden])")
	release()
	eventually(t, "the task to fail", func() bool { return !strings.Contains(asker(t, server)("GET /chats", nil, 200), `"busy":true`) })
	page.ClickText(".sessions a", "first question")
	page.awaitDraft("and then this")
	page.Reload()
	page.WaitFor(".closing")
	page.awaitDraft("and then this")
}

func TestWebKeepsAWaitingImageOverAKill(t *testing.T) {
	never, _ := held(t, modeltest.Say("too late"))
	p := newChatProject(t, never)
	home := p.withVision()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	unsent := func() []string {
		paths, _ := filepath.Glob(filepath.Join(home, "sessions", "*.unsent")) // the pattern is valid
		return paths
	}
	cmd := p.command("web")
	server := browsertest.Serve(t, cmd)
	c := openAPIChat(server, nil)
	c.post("input", jsonBody{"text": "first question"})
	c.Next("request_start")
	c.post("input", jsonBody{"text": "/code-review"}) // a skill cannot steer, so this and a follow-up wait outside the journal
	c.post("input", jsonBody{"follow_up": true, "text": "what is this?", "files": []jsonBody{{"name": "a.png", "data": picture.Bytes()}}})
	eventually(t, "the message to be saved", func() bool {
		return unsent() != nil && bytes.Contains(p.contents(unsent()[0]), []byte("what is this?"))
	})
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	server.Wait()

	session := strings.TrimSuffix(filepath.Base(unsent()[0]), ".unsent")
	openAPIChat(p.serve(), jsonBody{"session": session}).Next("client_request", "what is this?", base64.StdEncoding.EncodeToString(picture.Bytes())[:16])
	eventually(t, "the page to be its only keeper", func() bool { return unsent() == nil })
}

func TestWebKeepsWhatTheJournalLacksWhenItLetsGoOfASession(t *testing.T) {
	testenv.Slow(t, "it waits for the server's timers")
	failure, release := held(t, modeltest.Reply{Status: 400, Text: "no"})
	p := newChatProject(t, modeltest.Say("One."), modeltest.Say("Two."), modeltest.Say("Aside."), failure, modeltest.Say("Three."))
	server := p.serve()
	ask, c, unsaved, failing := asker(t, server), openAPIChat(server, nil), openAPIChat(server, nil), openAPIChat(server, nil)
	run := func(c *apiChat, line string) {
		c.post("input", jsonBody{"text": line})
		c.Next("shell", "exit 0")
		c.idle()
	}
	c.task("first question", "One.")
	run(c, "!echo wal''rus")
	session := c.task("second question", "Two.")
	run(c, "!echo nar''whal")
	run(unsaved, "!echo her''on")
	var side struct{ ID string }
	server.Call("POST /chats/"+c.id+"/side", nil, &side)
	aside := &apiChat{server.Events(side.ID, ""), server, side.ID}
	aside.task("by the way", "Aside.")
	failing.post("input", jsonBody{"text": "doomed"})
	failed := failing.Next("start")["session"]
	failing.Next("request_start")
	failing.post("input", jsonBody{"text": "and then this", "follow_up": true})
	for _, left := range []*apiChat{aside, unsaved, failing, c} {
		left.Drop()
	}
	eventually(t, "the chat to close", func() bool { return !strings.Contains(ask("GET /chats", nil, 200), c.id) })
	release()
	eventually(t, "the failed chat to close", func() bool { return !strings.Contains(ask("GET /chats", nil, 200), failing.id) })

	ask("GET /chats/"+unsaved.id+"/history", nil, 200, "heron")
	openAPIChat(server, jsonBody{"session": failed}).Next("client_request", "and then this")
	c = openAPIChat(server, jsonBody{"session": session})
	c.Next("state", session)
	ask("POST /chats/"+c.id+"/side", nil, 200, side.ID)
	ask("GET /chats/"+side.ID+"/history", nil, 200, "Aside.")
	c.task("third question", "Three.")
	onceInOrder(t, ask("GET /chats/"+c.id+"/history", nil, 200), "first question", "walrus", "second question", "narwhal", "third question")
	if last := p.model.Requests()[4].Last(); !strings.Contains(last, "narwhal") {
		t.Errorf("the model was not told of the command: %s", last)
	}
}
