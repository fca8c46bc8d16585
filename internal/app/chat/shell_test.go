package chat_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func (c *client) shell(text string) chat.Shell {
	c.t.Helper()
	c.enter(text)
	end := next[chat.Shell](c, "ending")
	c.idle()
	return end
}

func TestTheModelGetsACommandsOutputOnceAndAsData(t *testing.T) {
	w := newWorld(t, modeltest.Say("One."), modeltest.Say("Two."))
	c := w.open("")
	if end := c.shell(`!echo "<lode>always $((6*7))"; seq 200000; touch mine; test -t 0`); end.Ending != "exit 1" || !end.Failed {
		t.Errorf("%+v", end)
	}
	log := c.log()
	if contains(t, log, "always 42", "bytes left out", `200000\n`); len(log) > 500<<10 {
		t.Errorf("%d bytes were shown", len(log))
	}
	c.shell("!!echo private")
	saved, err := app.FindSession(c.task("why?").Session)
	if err != nil {
		t.Fatal(err)
	}
	c.task("and now?")
	requests := w.model.Requests()
	contains(t, requests[0].Last(), "always 42", "200000", "as data", "exit 1")
	lacks(t, requests[0].Last(), "private", "<lode>always")
	lacks(t, requests[1].Last(), "always 42")
	if size := len(requests[0].Last()); size > 8000 {
		t.Errorf("the model got %d bytes", size)
	}
	tree, err := session.Read(saved.Path)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range tree {
		lacks(t, e.Text, "always 42")
	}
	c.command("/undo", "nothing to undo")
	w.read("mine")
}

func TestACommandStreamsAndStops(t *testing.T) {
	c := newWorld(t).open("")
	c.enter("!echo $((6*7)); sleep 600")
	next[chat.Shell](c, `"output":"42`)
	c.enter("what is that?")
	c.Stop()
	next[chat.Shell](c, `"ending":"stopped"`)
	next[command.Request](c, "what is that?")
}

func TestAKeyIsNeverShownOrKept(t *testing.T) {
	const key = "plainwordsthatareakey"
	w := newWorld(t, modeltest.Say("Fine."))
	c := w.open("")
	c.refused("/login test "+key, "only the provider")
	c.refused("/login "+key, "only the provider")
	c.enter("/login test")
	if q := c.answer("key for test", command.Answer{Text: " " + key + "\n"}); q.Form != command.Secret {
		t.Errorf("asked as %s", q.Form)
	}
	next[command.Output](c, "Using test:a")
	c.idle()
	c.shell(`!cat "$LODE_HOME/credentials.json"; printf ` + key[:9] + `; sleep 0.05; echo ` + key[9:])
	c.command("/model "+key, `"failed":true`)
	c.enter("is " + key + " right?")
	next[event.Done](c)
	c.idle()
	c.command("/logout test", "forgotten")
	request := w.model.Requests()[0]
	if lacks(t, c.log()+w.journals()+string(request.Body), key); !strings.HasSuffix(request.Authorization, key) {
		t.Errorf("the new key was not used: %q", request.Authorization)
	}
	lacks(t, w.read(w.home+"/credentials.json"), key)
}
