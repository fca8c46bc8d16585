package browsertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

const pollTime = 20 * time.Millisecond

// Page is a tab. An error in its console, a breach of its content policy or a request
// to another address fails the test. Each method waits for what it needs, or fails the test.
type Page struct {
	// Rod is for what the methods lack.
	Rod *rod.Page

	t      testing.TB
	server *Server

	mu               sync.Mutex
	faults, expected []string
}

// Open starts a browser, and opens the server's address. A test may call it once.
func Open(t testing.TB, server *Server) *Page {
	t.Helper()
	return openTab(t, launch(t), server)
}

// Another opens the server's address in a second tab.
func (p *Page) Another() *Page {
	p.t.Helper()
	return openTab(p.t, p.Rod.Browser(), p.server)
}

func openTab(t testing.TB, browser *rod.Browser, server *Server) *Page {
	t.Helper()
	p := &Page{t: t, server: server}
	var err error
	p.Rod, err = browser.Page(proto.TargetCreateTarget{})
	p.check(err)
	go p.watch()()
	t.Cleanup(p.report)
	p.check(proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(p.Rod))
	p.Look(Light)
	p.Go(server.Address)
	return p
}

func (p *Page) watch() (wait func()) {
	return p.Rod.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		p.fault("exception: %s %s", e.ExceptionDetails.Text, describe(e.ExceptionDetails.Exception))
	}, func(e *proto.RuntimeConsoleAPICalled) {
		if e.Type == proto.RuntimeConsoleAPICalledTypeError || e.Type == proto.RuntimeConsoleAPICalledTypeAssert {
			p.fault("console: %s", describe(e.Args...))
		}
	}, func(e *proto.LogEntryAdded) {
		if e.Entry.Level == proto.LogLogEntryLevelError {
			p.fault("%s: %s %s", e.Entry.Source, e.Entry.Text, e.Entry.URL)
		}
	}, func(e *proto.NetworkRequestWillBeSent) {
		own := func(prefix string) bool { return strings.HasPrefix(e.Request.URL, prefix) }
		if !slices.ContainsFunc([]string{p.server.Origin + "/", "data:", "blob:", "about:"}, own) {
			p.fault("a request to %s", e.Request.URL)
		}
	}, func(e *proto.PageJavascriptDialogOpening) {
		p.fault("a dialog of the browser's: %s", e.Message)
		_ = proto.PageHandleJavaScriptDialog{}.Call(p.Rod) // the test fails anyway
	})
}

func describe(values ...*proto.RuntimeRemoteObject) (text string) {
	for _, v := range values {
		if v != nil && v.Description != "" {
			text += v.Description + " "
		} else if v != nil {
			text += v.Value.String() + " "
		}
	}
	return text
}

func (p *Page) fault(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, fmt.Sprintf(format, args...))
}

// Expect lets faults pass that hold text, such as "status of 409" for a request that is to be refused.
func (p *Page) Expect(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = append(p.expected, text)
}

// Faults are those so far that were not expected.
func (p *Page) Faults() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.faults), func(fault string) bool {
		return slices.ContainsFunc(p.expected, func(text string) bool { return strings.Contains(fault, text) })
	})
}

func (p *Page) report() {
	for _, fault := range p.Faults() {
		p.t.Error("in the page: " + fault)
	}
}

func (p *Page) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Go opens an address, or a path of the server's such as "/#view=search".
func (p *Page) Go(address string) {
	p.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = p.server.Origin + address
	}
	p.check(p.Rod.Timeout(patience).Navigate(address))
	p.Wait(`document.readyState === "complete"`)
}

// Reload is the browser's.
func (p *Page) Reload() {
	p.t.Helper()
	p.check(p.Rod.Timeout(patience).Reload())
	p.Wait(`document.readyState === "complete"`)
}

func (p *Page) eval(expression string) (*proto.RuntimeRemoteObject, error) {
	return p.Rod.Timeout(patience).Eval("async () => (" + expression + ")")
}

// Eval gives the value of a JavaScript expression, which may await, as JSON decodes it.
func (p *Page) Eval(expression string) any {
	p.t.Helper()
	result, err := p.eval(expression)
	p.check(err)
	return result.Value.Val()
}

// Wait waits until a JavaScript expression is truthy.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	p.until(expression, "!!("+expression+")")
}

func (p *Page) until(what, expression string) *proto.RuntimeRemoteObject {
	p.t.Helper()
	for start := time.Now(); ; time.Sleep(pollTime) {
		result, err := p.eval(expression)
		if err == nil && !result.Value.Nil() && result.Value.Val() != false {
			return result
		} else if time.Since(start) > patience {
			p.t.Fatalf("waited in vain for %s (error: %v). The page shows:\n%s", what, err, p.Text("body"))
		}
	}
}

func quote(text string) string {
	data, _ := json.Marshal(text) // a string always can be
	return string(data)
}

// find is an expression for the innermost of the first visible elements that match selector and hold text.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].filter(e => e.checkVisibility() && (e.innerText ?? e.textContent).includes(%s))
		.find((e, i, all) => !all[i + 1] || !e.contains(all[i + 1]))`, quote(selector), quote(text))
}

// WaitFor waits until an element that matches selector is visible.
func (p *Page) WaitFor(selector string) {
	p.t.Helper()
	p.until(selector, "!!"+find(selector, ""))
}

// WaitGone waits until none is.
func (p *Page) WaitGone(selector string) {
	p.t.Helper()
	p.until(selector+" to go", "!"+find(selector, ""))
}

// WaitText waits until the page shows text.
func (p *Page) WaitText(text string) {
	p.t.Helper()
	p.until(quote(text), "document.body.innerText.includes("+quote(text)+")")
}

// Text is what the elements that match selector show now, one after another on lines of their own.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return fmt.Sprint(p.Eval("[...document.querySelectorAll(" + quote(selector) + `)].map(e => e.innerText ?? e.textContent).join("\n")`))
}
