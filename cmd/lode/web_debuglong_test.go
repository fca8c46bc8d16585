package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	mt "github.com/lode/lode/internal/testkit/modeltest"
)

// summariseAside has requests for a summary answered with notes, so that the script need not know when they come.
func (p *chatProject) summariseAside(notes string) {
	scripted, summariser := p.model.URL, mt.Serve(p.Cleanup, slices.Repeat([]mt.Reply{mt.Say(notes)}, 500)...).URL
	router := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body) // the model refuses a short one
		to := scripted
		if !bytes.Contains(body, []byte(`"tools":`)) {
			to = summariser
		}
		r.Out.URL, _ = url.Parse(to + "/chat/completions") // it is a test server's
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
	}})
	p.Cleanup(router.Close)
	p.model.URL = router.URL + "/v1"
}

func TestWebDebuggerShowsALongSession(t *testing.T) {
	script := []mt.Reply{
		mt.Use("task", `{"kind":"explore","prompt":"find who calls greet"}`),
		mt.Use("grep", `{"pattern":"greet"}`), mt.Say("Only greet.py defines it."),
		mt.Say("Nothing else calls it."),
		{Status: http.StatusBadRequest, Text: "the model is being replaced"},
	}
	for i := range 14 {
		reply := mt.Use("bash", fmt.Sprintf(`{"command":"seq %d %d"}`, 1000*i, 1000*i+500))
		reply.Text = strings.Repeat("I will count the next stretch of numbers. ", 30)
		script = append(script, reply)
	}
	p := newChatProject(t, append(script, mt.Say("All are counted."))...)
	p.summariseAside("Done: counted several stretches.")
	p.ran("--window", "8000", "who calls greet?")
	if p.command("run", "--yes", "--continue", "count far").Run() == nil {
		t.Fatal("the request did not fail")
	}
	p.ran("--continue")
	d := p.debug()

	d.Click(`.dbg-row[data-name="Round 2"][aria-level="5"]`)
	d.shows(".dbg-panel", "find who calls greet")
	d.WaitGone(`.dbg [data-action="edit"]`)
	d.round(3)
	d.shows(".dbg-head", "failed")
	d.tab("reply")
	d.shows(".dbg-panel", "the model is being replaced")
	d.round(1)
	d.tab("retrieved")
	d.shows(".dbg-places", "greet.py:1-2")
	d.ClickText(".dbg-row .badge", "snip")
	d.WaitGone(".dbg-places") // the tabs are drawn anew, and a click at that moment would miss
	d.tab("changes")
	d.shows(".dbg-panel", "rewritten by a snip")
	d.Shots("debug-changes")
	d.tab("snipped")
	d.ClickText(".dbg-panel summary", "seq 0 500")
	d.shows(".dbg-panel pre", "499\n500")

	d.tab("context")
	d.shows(".dbg-budget", "of 8,000 tokens")
	d.shows(".dbg-budget details[open]", "Done: counted several stretches.")
	d.Eval(`document.querySelectorAll('[aria-label="Summaries"] details').forEach(card => card.open = true)`)
	d.Wait(`[...document.querySelectorAll(".dbg-stages")].some(list => /started.*candidate.*active/s.test(list.innerText))`)
	d.shows(`[aria-label="Summaries"]`, "These are the bytes that were sent")
	d.shows(`[aria-label="Stored payloads"]`, "lode:")
	d.Shots("debug-context")
}

func TestWebDebuggerDrawsOnlyTheRowsInView(t *testing.T) {
	const rounds = 200
	var script []mt.Reply
	for i := range rounds - 1 {
		script = append(script, mt.Use("grep", fmt.Sprintf(`{"pattern":"word%d"}`, i)))
	}
	p := newChatProject(t, append(script, mt.Say("None is there."))...)
	p.ran("--retrieval", "off", "--window", "200000", "--max-turns", fmt.Sprint(rounds), "look for each word")
	d := p.debug()
	d.shows(".dbg-head h2", fmt.Sprint("Round ", rounds))
	d.Wait(`(fresh => fresh && fresh.getBoundingClientRect().bottom < innerHeight)(document.querySelector('[data-since="new"]'))`)
	if drawn := d.Eval(`document.querySelectorAll(".dbg-row").length`).(float64); drawn > 60 {
		t.Errorf("%v rows are in the page", drawn)
	}
	d.Type(".dbg-tree", "")
	d.Press("Home", "ArrowDown", "ArrowDown")
	d.shows(".dbg-panel", "look for each word")
	d.round(2)
}
