package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	mt "github.com/lode/lode/internal/testkit/modeltest"
)

// pick answers the list that asks title with the first choice that matches filter.
func (p workPage) pick(title, filter string) {
	p.t.Helper()
	p.Type(fmt.Sprintf(".question input[aria-label*=%q]", title), filter)
	p.Press("Enter")
}

func (p workPage) awaitSwitch(name, label string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf(`document.querySelector("[data-switch=%s]").innerText === %q && !document.querySelector(".question") && %s`, name, label, pageIdle))
}

func TestPageSwitchesModelAndThinking(t *testing.T) {
	p := newChatProject(t, mt.Say("One."), mt.Say("Two."), mt.Say("Three."))
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), fmt.Appendf(nil, "[profiles.openai]\nbase_url = %q\n", p.model.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "LODE_HOME="+home)
	page := openWorkPage(t, p.serve())
	ask := func(n int, model, effort string) {
		t.Helper()
		page.send(fmt.Sprint("question ", n))
		page.awaitEnds(n)
		body := p.model.Requests()[n-1].Body
		var sent struct {
			Model     string
			Reasoning struct{ Effort string }
		}
		if err := json.Unmarshal(body, &sent); err != nil || sent.Model != model || sent.Reasoning.Effort != effort || !strings.Contains(string(body), "question 1") {
			t.Errorf("request %d is %+v (%v), want %s at %q with the first question", n, sent, err, model, effort)
		}
	}
	ask(1, "scripted", "")

	page.Click("[data-switch=model]")
	page.Type(".question input", "openai:gpt-5")
	page.Click(".question [role=option]:last-child")
	page.ClickText(".question [role=option]", "only here")
	page.awaitSwitch("model", "openai:gpt-5")
	ask(2, "gpt-5", "")

	page.Click("[data-switch=thinking]")
	page.pick("think", "low")
	page.awaitSwitch("thinking", "thinking low")
	page.Reload()
	page.awaitSwitch("thinking", "thinking low")
	ask(3, "gpt-5", "low")
}

func TestPageSwitchesMode(t *testing.T) {
	p := newChatProject(t, greetEdit, mt.Say("I may not."), greetEdit, mt.Say("Changed."))
	page := openWorkPage(t, p.serve())
	for i, mode := range []string{"plan", "accept-edits"} {
		page.Click("[data-switch=permissions]")
		page.ClickText(".question [role=option]", mode)
		page.awaitSwitch("permissions", mode+" mode")
		page.send("welcome people")
		page.awaitEnds(i + 1)
		result, refused := p.model.Requests()[2*i+1].Last(), mode == "plan"
		if p.holds("greet.py", "Welcome") == refused || strings.Contains(result, "plan mode") != refused {
			t.Errorf("in %s mode, the model was told: %s", mode, result)
		}
	}
}

func TestPageAllowsACommandAlways(t *testing.T) {
	count := mt.Use("bash", `{"command":"sh count.sh"}`)
	p := newChatProject(t, count, mt.Say("Once."), count, mt.Use("bash", `{"command":"touch other"}`), mt.Say("Twice."))
	p.write("count.sh", "echo x >>tally; echo run $(wc -l <tally)\n")
	page := openWorkPage(t, p.serve())
	page.send("count")
	page.Click(".question button[value=always]:not([aria-disabled])")
	page.awaitEnds(1)
	page.send("count again")
	page.WaitFor(pageArmed)
	if asked := page.Text(".question"); !strings.Contains(asked, "touch other") {
		t.Fatalf("only the other command should ask:\n%s", asked)
	}
	page.Click(".question button[value=no]")
	page.awaitEnds(2)
	sent := p.model.Requests()
	for n, want := range map[int]string{1: "run 1", 3: "run 2", 4: "declined"} {
		if !strings.Contains(sent[n].Last(), want) {
			t.Errorf("request %d ends in %q, want %q", n+1, sent[n].Last(), want)
		}
	}
}

func TestPageWorksInAnotherProject(t *testing.T) {
	read := mt.Use("read", `{"path":"greet.py"}`)
	p := newChatProject(t, read, mt.Say("English."), read, mt.Say("French."))
	other := &chatProject{T: t, dir: t.TempDir()}
	other.write("greet.py", "def greet(name):\n    return 'Bonjour ' + name\n")
	page := openWorkPage(t, p.serve())
	page.send("how does greet go here?")
	page.awaitEnds(1)

	page.Press("Alt+p")
	page.Type("dialog input", other.dir+"/")
	page.Press("Enter")
	page.Wait(fmt.Sprintf(`document.querySelector(".welcome")?.innerText.includes(%q) && %s`, other.dir, pageIdle))
	page.send("and greet there?")
	page.awaitEnds(1)
	if body := string(p.model.Requests()[3].Body); !strings.Contains(body, "Bonjour") || strings.Contains(body, "'Hello") || strings.Contains(body, "go here") {
		t.Errorf("the model got %s", body)
	}

	page.Press("Alt+p")
	page.ClickText("dialog [role=option]", p.dir)
	page.ClickText(".sessions a", "go here")
	page.WaitText("English.")
	if listed := page.Text(".sessions"); strings.Contains(listed, "greet there") {
		t.Errorf("the other project's session is listed:\n%s", listed)
	}
}

func TestPageDebugAndUsageAgree(t *testing.T) {
	p := newChatProject(t, mt.Reply{Text: "It says Hello.", Reasoning: "The code is here already."})
	p.ran("how does greet work?")
	d := p.debug()
	d.round(1)
	size := regexp.MustCompile(`^\S+`).FindString(d.Text(".dbg-total"))
	d.shows(".dbg-key", "Retrieved code ~")
	colour := d.Eval(`getComputedStyle(document.querySelector('.dbg-key [data-part="retrieved"]')).backgroundColor`)

	d.ClickText(".tabs > *", "Usage")
	d.WaitFor(".u-legend")
	if input := d.Text(".u-totals > :nth-child(2) b"); input != size {
		t.Errorf("Debug says %s tokens, and Usage %s", size, input)
	}
	const swatches = `[...document.querySelectorAll(".u-legend i")]`
	d.Wait(fmt.Sprintf(`%s.filter(e => getComputedStyle(e).color === %q).map(e => e.className).join() === "u-retrieved_code"`, swatches, colour))
	d.Wait(`(colours => new Set(colours).size === colours.length)(` + swatches + `.map(e => getComputedStyle(e).color))`)
}
