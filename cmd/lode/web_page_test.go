package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
)

const (
	pageField = ".talk .composer textarea"
	pageIdle  = `document.querySelector(".composer .stop")?.hidden && document.querySelector(".composer .status meter")`
	pageArmed = ".question button[value=once]:not([aria-disabled])"
)

// workPage is the client, open on a conversation.
type workPage struct {
	*browsertest.Page
	t *testing.T
}

func openWorkPage(t *testing.T, server *browsertest.Server) workPage {
	page := workPage{browsertest.Open(t, server), t}
	page.Wait(pageIdle)
	return page
}

func (p workPage) send(text string) {
	p.t.Helper()
	p.Type(pageField, text)
	p.Press("Enter")
	p.Wait(`document.querySelector("` + pageField + `").value === ""`)
}

// awaitEnds waits until n tasks have ended.
func (p workPage) awaitEnds(n int) {
	p.t.Helper()
	p.Wait(fmt.Sprintf(`document.querySelectorAll(".closing").length === %d && %s`, n, pageIdle))
}

func (p workPage) awaitDraft(text string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf(`document.querySelector(%q)?.value === %q`, pageField, text))
}

// give pastes or drops a file.
func (p workPage) give(how, name, mediaType string, data []byte) {
	p.t.Helper()
	p.Eval(fmt.Sprintf(`(() => {
		const data = new DataTransfer(), init = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
		data.items.add(new File([Uint8Array.from(atob(%q), c => c.charCodeAt(0))], %q, {type: %q}));
		return document.querySelector(%q).dispatchEvent(new {paste: ClipboardEvent, drop: DragEvent}[%[5]q](%[5]q, init));
	})()`, base64.StdEncoding.EncodeToString(data), name, mediaType, pageField, how))
}

func TestPageTaskWithApprovalsByKeyboard(t *testing.T) {
	edit := greetEdit
	edit.Reasoning = "The word is in greet.\nOne edit will do."
	p := newChatProject(t, modeltest.Use("bash", `{"command":"touch made"}`), edit, modeltest.Say("It now says **welcome**."))
	page := openWorkPage(t, p.serve())

	page.Press("f", "i", "x", " ", "@", "g", "r")
	page.WaitFor(".composer [role=option]")
	page.Press("Tab", "Enter")
	page.WaitFor(pageArmed)
	page.Press("Enter", "Escape", "y", "1")
	page.awaitDraft("y1")
	if len(p.model.Requests()) != 1 || !strings.Contains(page.Text(".question"), "touch made") {
		t.Fatal("a stray key answered")
	}
	page.Press("Backspace", "Backspace", "Shift+Tab", "n", "o", "t", " ", "s", "o", "Enter")
	page.WaitFor(".question .m-added")
	if last := p.model.Requests()[1].Last(); !strings.Contains(last, "not so") {
		t.Errorf("the model was not told why: %s", last)
	}

	page.Reload()
	page.WaitFor(pageArmed)
	page.Shots("approval")
	if p.holds("greet.py", "Welcome") {
		t.Fatal("the edit did not wait")
	}
	page.Press("Tab", "Enter")
	page.awaitEnds(1)
	if !p.holds("greet.py", "Welcome") || page.Text(".reply strong") != "welcome" || page.Eval(`document.activeElement.ariaLabel`) != "Message" {
		t.Errorf("the edit, the reply or the focus is missing:\n%s", page.Text("main"))
	}
	onceInOrder(t, page.Text(".feed"), "fix @greet.py", "declined: not so", "The word is in greet.", "It now says", "Done")
	if strings.Contains(page.Text(".feed"), "One edit will do") {
		t.Error("the reasoning is not folded")
	}
	page.Press("ArrowUp")
	page.awaitDraft("fix @greet.py ")
}

func TestPageShowsHostileMarkupAsText(t *testing.T) {
	// Each address is the test's own server, where a request would fail the test with a 404.
	const tag, name = `<img src=/loaded onerror=window.ran=1><script>window.ran=1</script>`, `<img src=loaded onerror=window.ran=1>.py`
	answer := modeltest.Say(tag + "\n\n![x](/loaded) [y](javascript:window.ran=1)")
	answer.Reasoning = tag
	p := newChatProject(t,
		modeltest.Use("read", `{"path":".notes.min.js"}`, "bash", `{"command":"cat ./*img*.py"}`, tag, `{}`),
		modeltest.Use("edit", `{"path":"`+name+`","old_text":"hostile","new_text":"tame"}`), answer)
	p.write(".notes.min.js", "// "+tag+"\n") // which retrieval passes over, so that it is read in full
	p.write(name, "def hostile():\n    return '"+tag+"'\n")
	page := openWorkPage(t, p.serve())
	inert := func(selector, text string) {
		t.Helper()
		page.Wait(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))`, selector, text))
		if page.Eval(`window.ran ?? document.querySelector("body :is(img, script, [onerror], a[href^=javascript])")?.outerHTML ?? null`) != nil {
			t.Fatalf("markup was obeyed in %s", selector)
		}
	}

	page.Type(pageField, "@img")
	inert("[role=option]", name)
	page.send(" hostile " + tag)
	for page.WaitFor(pageArmed); !strings.Contains(page.Text(".question h3"), name); page.WaitFor(pageArmed) {
		page.Click(pageArmed)
		page.WaitFor(".question .markup-diff")
	}
	inert(".question .markup-diff", tag)
	page.Click(pageArmed)
	page.awaitEnds(1)
	page.Eval(`document.querySelectorAll("details").forEach(card => card.open = true)`)
	page.WaitFor(".step-body .markup-code .m-number")
	for _, selector := range []string{".said", ".step-body .markup-code", ".step-body .plain", ".step .name", ".thought .words", ".reply"} {
		inert(selector, tag)
	}
	inert(".closing", name)
	inert(".sessions", "<img src=/loaded")
}

func TestPagePlan(t *testing.T) {
	const text = "# Greet warmly\n\nGoal: welcome people.\n\nFiles:\n- greet.py\n\nRisks:\n- none\n\n## Milestones\n\n" +
		"### 1. Change the word\nEdit greet.\nCriteria:\n- it welcomes\nCheck: `grep -q Welcome greet.py`\n"
	edit, release := held(t, greetEdit)
	p := newChatProject(t, modeltest.Use("ask_user", `{"question":"Which word?","options":["Hey","Welcome"]}`), modeltest.Say(text), edit, modeltest.Say("Changed."))
	page := openWorkPage(t, p.serve("--yes"))

	page.send("/plan greet better")
	page.WaitFor(".question [role=option]")
	page.Shots("plan-question")
	page.Press("ArrowDown", "Enter")
	page.ClickText(".plan summary", "Read the whole plan")
	page.WaitText("it welcomes")
	if last := p.model.Requests()[1].Last(); !strings.Contains(last, "Welcome") {
		t.Errorf("the model got %q", last)
	}

	page.ClickText(".plan-bar button", "Edit")
	page.WaitFor(".question textarea")
	page.Eval(`(field => field.setSelectionRange(8, 14))(document.querySelector(".question textarea"))`)
	page.Type(".question textarea", "by hand")
	page.Reload()
	page.WaitFor(".question textarea")
	page.Shots("plan-edit")
	page.Press("Control+Enter")
	page.Wait(`document.querySelector(".output h1")?.textContent === "Greet by hand"`)

	page.ClickText(".plan-bar button", "Approve and run")
	page.WaitFor(".plan-bar progress")
	page.Shots("plan-running")
	release()
	page.WaitFor(".plan .badge.good")
	page.WaitGone(".plan-bar")
	if !p.holds("greet.py", "Welcome") {
		t.Error("the plan was not carried out")
	}
}

func TestPagePastedImageAndDroppedFile(t *testing.T) {
	p := newChatProject(t, modeltest.Say("A dark square."))
	p.withVision()
	page := openWorkPage(t, p.serve())
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 48, 48))); err != nil {
		t.Fatal(err)
	}
	page.give("paste", "shot.png", "image/png", picture.Bytes())
	page.give("drop", "notes.txt", "text/plain", []byte("caf\xe9 notes\r\n"))
	page.give("drop", "core.bin", "", []byte{0, 1, 2, 0})
	page.Wait(`document.querySelectorAll(".chip").length === 3`)
	page.Type(pageField, "what is this?")
	page.Reload()
	page.awaitDraft("what is this?")

	page.Expect("status of 400")
	page.Press("Enter")
	page.WaitText("core.bin cannot be sent")
	page.Shots("attachments")
	page.Click(`[aria-label="Remove core.bin"]`)
	page.Click(`[aria-label=Send]`)
	page.awaitEnds(1)
	page.Wait(`document.querySelector(".said img").naturalWidth === 48 && !document.querySelector(".chip")`)
	if body := string(p.model.Requests()[0].Body); !strings.Contains(body, base64.StdEncoding.EncodeToString(picture.Bytes())) || !strings.Contains(body, "café notes") {
		t.Errorf("the model got %s", body)
	}
}

func TestPageSteersStopsAndMendsItsConnection(t *testing.T) {
	first, release := held(t, modeltest.Use("read", `{"path":"greet.py"}`))
	never, _ := held(t, modeltest.Say("too late"))
	p := newChatProject(t, first, modeltest.Say(strings.Repeat("A line.\n\n", 60)+"First answer."), never)
	line := p.serve().Line()
	page := openWorkPage(t, line.Server)

	page.send("look at greet")
	page.WaitText("Waiting for the model")
	page.WaitFor(".sessions .spinner")
	page.send("be brief")
	page.Type(pageField, "and then this")
	page.Press("Alt+Enter")
	page.Wait(`document.querySelectorAll(".waiting > *").length === 2`)
	page.Expect("net::ERR_")
	line.Cut()
	page.WaitText("Reconnecting")
	release()
	line.Mend()
	page.WaitGone(".link-state")
	page.Wait(`document.querySelectorAll(".said").length === 3`)
	onceInOrder(t, page.Text(".feed"), "look at greet", "be brief", "First answer.", "and then this")

	const log = `document.querySelector("[role=log]")`
	page.Wait(`(e => e.scrollTop > 0 && e.scrollHeight - e.scrollTop - e.clientHeight < 8)(` + log + `)`)
	page.Eval(log + `.scrollTop = 0`)
	page.WaitFor(".jump")
	page.Press("Escape")
	page.awaitEnds(2)
	if top := page.Eval(log + `.scrollTop`); top != 0.0 || page.Text(".closing[data-status=interrupted] strong") != "Stopped" {
		t.Errorf("scrolled to %v, with:\n%s", top, page.Text(".closing"))
	}
}

func TestPageSessions(t *testing.T) {
	p := newChatProject(t, modeltest.Say("One."), modeltest.Say("Two."), modeltest.Say("Other two."))
	page := openWorkPage(t, p.serve())
	page.send("first question")
	page.awaitEnds(1)
	page.send("second question")
	page.awaitEnds(2)
	tool := func(label string) {
		t.Helper()
		page.ClickText(".sessions a", "first question")
		page.Eval(`document.querySelector(".sessions a").focus()`)
		page.Click(`.sessions [aria-label=` + label + `]`)
	}

	tool("Branches")
	page.Shots("branches")
	page.Click(".branch > .row:last-child button")
	page.awaitDraft("second question")
	page.send(", put another way")
	page.WaitText("Other two.")
	page.awaitEnds(2)
	page.Click(`.limb[aria-current=false]`)
	page.WaitText("Two.")
	page.Wait(`document.querySelectorAll(".limb").length === 2 && document.querySelector(".limb[aria-current=true]").innerText === "second question"`)

	page.Press("Alt+3")
	page.Reload()
	page.WaitFor(`.view[data-view=usage]`)
	tool("Archive")
	page.WaitText("No sessions yet.")
	page.Click(`[aria-label="Show archived sessions"]`)
	page.WaitFor(".sessions a")
	page.Eval(`document.querySelector(".sessions a").focus()`)
	page.Click(`.sessions [aria-label=Restore]`)
	page.WaitText("Nothing is archived.")
	page.Click(`[aria-label="Show archived sessions"]`)
	page.ClickText(".sessions a", "first question")
	page.WaitText("Two.")

	other := t.TempDir()
	page.Press("Alt+p")
	page.Type("dialog input", other+"/")
	page.Shots("projects")
	page.Press("Enter")
	page.Wait(fmt.Sprintf(`document.querySelector(".welcome")?.innerText.includes(%q)`, other))

	page.Expect("status of 401")
	stored := page.Eval(`localStorage.getItem("lode.v1.token")`)
	page.Go("/?stale#token=wrong")
	page.WaitFor(".sessions")
	if now := page.Eval(`localStorage.getItem("lode.v1.token")`); now != stored {
		t.Errorf("a stale address left the token %v", now)
	}
	page.Eval(`localStorage.clear()`)
	page.Go("/?#token=wrong")
	page.WaitText("Open the address that lode web printed")
	page.Shots("locked")
}

func TestPageLoadsEarlierMessages(t *testing.T) {
	var script []modeltest.Reply
	for n := range 45 {
		script = append(script, modeltest.Use("grep", fmt.Sprintf(`{"pattern":"word%02d"}`, n)))
	}
	p := newChatProject(t, append(script, modeltest.Say("None is there."))...)
	page := openWorkPage(t, p.serve("--max-turns", "50"))
	page.send("look for the words")
	page.awaitEnds(1)
	page.Reload()
	page.awaitEnds(1)
	if strings.Contains(page.Text(".feed"), "word00") {
		t.Fatal("all was loaded at once")
	}
	page.Click("button.earlier")
	page.WaitGone("button.earlier")
	parts := []string{"look for the words"}
	for n := range script {
		parts = append(parts, fmt.Sprintf("word%02d", n))
	}
	onceInOrder(t, page.Text(".feed"), append(parts, "None is there.")...)
}

func TestPageStreamsAndFoldsReasoning(t *testing.T) {
	p, deltas := newChatProject(t), make(chan string, 3)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for r.Method == http.MethodPost {
			select {
			case delta := <-deltas:
				fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
				w.(http.Flusher).Flush()
			case <-t.Context().Done():
				return
			case <-r.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(model.Close)
	p.model = &modeltest.Server{URL: model.URL}
	page := openWorkPage(t, p.serve())

	page.send("explain greet")
	deltas <- `{"reasoning_content":"It joins.\nTwo strings, that is."}`
	page.WaitText("Two strings, that is.")
	deltas <- `{"content":"It is **short**, and it greets whoever is named.\n\nIt has "}`
	page.WaitFor(".reply.live strong")
	if text := page.Text(".feed"); strings.Contains(text, "Two strings") || !strings.Contains(text, "It joins.") {
		t.Errorf("the reasoning is not folded:\n%s", text)
	}
	page.Reload()
	page.WaitFor(".reply.live strong")
	deltas <- `{"content":"two lines, and no test of its own.\n\nThat is all there is to it."}`
	page.WaitText("It has two lines")
	page.Press("Escape")
	page.awaitEnds(1)
	onceInOrder(t, page.Text(".feed"), "It joins.", "It is short", "It has two lines", "Stopped")
}

func TestPageSwitchesAndPaletteKeepTheDraft(t *testing.T) {
	page := openWorkPage(t, newChatProject(t).serve())
	page.Type(pageField, "half a thought")
	page.Click("[data-switch=permissions]")
	page.Type(".question input", "accept")
	page.Press("Enter")
	page.WaitText("accept-edits mode")
	page.Wait(pageIdle)

	page.Press("Alt+k")
	page.Type(pageField, "hot") // in one go, or the list could be that of "ho"
	page.Wait(`document.querySelector(".composer [aria-selected]")?.innerText.startsWith("/hotkeys")`)
	page.Press("Enter")
	page.WaitText("Keyboard shortcuts")
	inOrder(t, page.Text("dialog"), "In the terminal", "Ctrl+.", "Ctrl+C", "Paste")
	page.Shots("keys")
	page.Press("Escape")
	page.awaitDraft("half a thought")

	page.Press("Alt+k")
	page.Type(pageField, "login openai")
	page.Click("[aria-label=Send]")
	page.Type(".question input[type=password]", "never-sent")
	page.Press("Escape")
	page.WaitGone(".question")
	page.awaitDraft("half a thought")
	if page.Eval(`JSON.stringify([sessionStorage, localStorage]).includes("never-sent")`) != false {
		t.Error("the browser kept a secret")
	}
}

func TestPageOutlastsTheServer(t *testing.T) {
	never, _ := held(t, modeltest.Say("too late"))
	p := newChatProject(t, modeltest.Say("One."), never)
	cmd := p.command("web")
	server := browsertest.Serve(t, cmd)
	page := openWorkPage(t, server)
	page.send("first question")
	page.awaitEnds(1)
	page.send("second question")
	page.WaitText("Waiting for the model")
	page.Type(pageField, "and then this")
	page.Press("Alt+Enter")
	page.WaitFor(".waiting > *")
	page.awaitDraft("")
	page.Type(pageField, "half a thought")

	page.Expect("net::ERR_")
	page.Expect("status of 503")
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Skip("this system has no SIGTERM:", err)
	}
	server.Wait()
	page.WaitText("The server is gone. Start lode web again")
	page.Shots("gone")
	onceInOrder(t, page.Text(".feed"), "first question", "One.", "second question")
	page.awaitDraft("half a thought\n\nand then this")
	page.WaitGone(".composer .stop, .spinner")
}

func TestPageFirstRun(t *testing.T) {
	p := newChatProject(t, modeltest.Use("write", `{"path":"n.txt","content":"hi"}`), modeltest.Say("Made."))
	cmd := exec.Command("lode", "web", "--no-test", "--remember=false", "--embedder", "none")
	cmd.Dir, cmd.Env = p.dir, p.env
	server := browsertest.Serve(t, cmd)
	page := workPage{browsertest.Open(t, server), t}
	page.WaitText("No model is set up yet")
	page.send("add a file")
	page.WaitFor(".waiting > *")
	page.Shots("first-run")
	if page.Eval(`!document.querySelector(".composer .stop").hidden || document.querySelector("`+pageField+`").placeholder.includes("Steer")`) != false {
		t.Error("a task seems to run")
	}
	if starts := page.Eval(`new Set([...document.querySelectorAll(".question [role=option] .dim")].map(e => e.offsetLeft)).size`); starts != 1.0 {
		t.Errorf("the descriptions start at %v positions", starts)
	}
	page.Click("[data-switch=model]")
	page.Wait(`document.activeElement.matches(".question input")`)

	// The chat goes while the tab is elsewhere.
	address := page.Eval("location.href").(string)
	id := page.Eval(`new URLSearchParams(location.hash.slice(1)).get("chat")`).(string)
	page.Go("/base.css")
	server.Call("DELETE /chats/"+id, nil, nil)
	page.Expect("status of 404")
	page.Go(address)
	page.awaitDraft("add a file")
	page.WaitText("back in the draft")

	page.ClickText(".question [role=option]", "Ollama")
	page.Wait(`document.querySelector(".output.bad code")?.textContent.startsWith("ollama pull")`)
	page.ClickText(".question [role=option]", "address")
	for _, step := range [][2]string{
		{"Its address", p.model.URL}, {"Its key", "a-key-of-the-test"}, {"Which model of this server?", "tiny"}, {"window of local:tiny", "32k"},
	} {
		page.WaitText(step[0])
		page.Type(".question input", step[1])
		page.Press("Enter")
	}
	page.WaitText("32,000 tokens (from your profile)")
	page.WaitText("by default?")
	page.WaitGone(".question input, .composer .stop")
	page.Eval(`document.querySelector(".question [data-first]").focus()`)
	page.Press("n", "ArrowUp", "Enter")
	page.WaitText("Saved in")
	page.WaitText("thinking default")

	page.Click("[aria-label=Send]")
	page.WaitText("Create n.txt?")
	page.WaitFor(".step .asks")
	page.WaitGone(".feed .spinner")
	page.Shots("create")
	page.Click(pageArmed)
	page.awaitEnds(1)
}

func TestPageNamesTheProjectsFilesAheadOfCaches(t *testing.T) {
	p := newChatProject(t, modeltest.Use("bash", `{"command":"mkdir build; touch build/out one two three"}`), modeltest.Say("Built."))
	p.write(".gitignore", "build/\n")
	page := openWorkPage(t, p.serve("--yes"))
	page.send("build it")
	page.awaitEnds(1)
	inOrder(t, page.Text(".closing"), "one", "three", "two", "and 1 more change")
}
