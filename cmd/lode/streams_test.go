package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// The broken reply ends within a block of code, which would swallow whatever was joined to it.
var (
	brokenReply = modeltest.Reply{Reasoning: "A first thought.", Text: "Half of it:\n\n```py\ndef gre", Broken: true}
	wholeReply  = modeltest.Reply{Reasoning: "A second thought.", Text: "It is **whole** now.", Cached: 1000}
)

const discarded = "the unfinished reply is discarded"

func TestWebBrokenStreamImageAndCachedTokensInEachFormat(t *testing.T) {
	routes := map[string]string{"openai": "/chat/completions", "responses": "/responses", "anthropic": "/messages", "ollama": "/api/chat"}
	for format, route := range routes {
		t.Run(format, func(t *testing.T) {
			broken, snap := held(t, brokenReply)
			broken.Before, broken.After = nil, broken.Before
			retry, release := held(t, wholeReply)
			p := newChatProject(t, broken, retry, modeltest.Say("Nothing more."))
			p.model.Ollama = format == "ollama"
			home := t.TempDir()
			testenv.Write(t, home, map[string]string{"config.toml": strings.Replace(profile("local", p.model), "'openai'", "'"+format+"'", 1)})
			cmd := exec.Command("lode", "web", "-m", "local:small", "--no-test", "--remember=false", "--embedder", "none")
			cmd.Dir, cmd.Env = p.dir, append(p.env, "LODE_HOME="+home)
			page := openWorkPage(t, browsertest.Serve(t, cmd))

			var picture bytes.Buffer
			if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 48, 48))); err != nil {
				t.Fatal(err)
			}
			page.give("paste", "shot.png", "image/png", picture.Bytes())
			page.WaitFor(".chip")
			page.send("what is this?")
			page.WaitText("def gre")
			snap()
			page.WaitText("trying again")
			page.WaitGone(".reply")
			release()
			page.awaitEnds(1)

			requests := p.model.Requests()
			cached := fmt.Sprintf("%.0f%% cached", 100*float64(wholeReply.Cached)/float64(len(requests[1].Body)/4))
			if p.model.Ollama { // it has no such count
				cached = "0% cached"
			}
			for _, when := range []string{"live", "after a reload"} {
				shown := page.Text(".conversation")
				onceInOrder(t, shown, "what is this?", discarded, "trying again", "A second thought.", "It is whole now.")
				if strings.Contains(shown, "Half of it") || page.Text(".reply strong") != "whole" {
					t.Errorf("%s, the page shows:\n%s", when, shown)
				}
				if status := page.Text(".composer .status"); !strings.Contains(status, cached) {
					t.Errorf("%s, %q lacks %q", when, status, cached)
				}
				page.Wait(`document.querySelector(".said img").naturalWidth === 48`)
				page.Shots("broken-" + format)
				page.Reload()
				page.awaitEnds(1)
			}

			page.send("and then?")
			page.awaitEnds(2)
			last := p.model.Requests()[2]
			body := string(last.Body)
			inOrder(t, body, base64.StdEncoding.EncodeToString(picture.Bytes()), wholeReply.Text, "and then?")
			if !strings.HasSuffix(last.Address, route) || strings.Contains(body, "Half of it") || strings.Contains(body, brokenReply.Reasoning) {
				t.Errorf("%s got %s", last.Address, body)
			}
		})
	}
}

func TestBrokenStreamIsSetApartInTheTerminal(t *testing.T) {
	s := newChatProject(t, brokenReply, wholeReply).start()
	s.Send("what is this?\r")
	awaitEnd(s, "It is whole now.")
	onceInOrder(t, s.Text(), "def gre", discarded, "trying again", "It is whole now.")
	quitChat(t, s)
}

func TestBrokenStreamIsSetApartInARun(t *testing.T) {
	for flag, want := range map[string][]string{
		"--json=false": {"def gre\n" + discarded + "\n", "trying again", "\n" + wholeReply.Text + "\n"},
		"--json":       {"Half of", `{"type":"discarded","turn":1}`, "trying again", wholeReply.Reasoning, `"answer":"` + wholeReply.Text + `"`},
	} {
		t.Run(flag, func(t *testing.T) {
			// A try that gave nothing has nothing to discard.
			p := newChatProject(t, brokenReply, modeltest.Reply{Status: 503}, wholeReply)
			out, err := p.command("run", "what is this?", "--yes", flag).CombinedOutput()
			if err != nil || strings.Count(string(out), "discarded") != 1 {
				t.Fatalf("%v:\n%s", err, out)
			}
			inOrder(t, string(out), want...)
		})
	}
}

func TestBrokenStreamIsSetApartInAnEditor(t *testing.T) {
	h := newDesk(t, brokenReply, wholeReply).start()
	id := h.open(h.root).SessionId
	h.say(id, "what is this?", sdk.StopReasonEndTurn)
	inOrder(t, h.screen(id), "def gre\n```\n\n> lode: "+discarded, wholeReply.Text)
}
