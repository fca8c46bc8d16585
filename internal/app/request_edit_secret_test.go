package app_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAnEditedRequestHoldsNoSecret(t *testing.T) {
	s := newSitting(t, shop)
	s.options.Rules.NoRetrieval = true
	s.do("look at the check", use("read", `{"path":"check.sh"}`))
	testenv.Write(t, s.Project.Root, map[string]string{".env": "DB_PASSWORD=walrus-tusk\n"})
	edit := unedited(requestsOf(t, s.Journal())[1])
	call := s.Journal().History().Request().Messages[1].Calls[0]
	call.Arguments = `{"path":"a\nwalrus-tusk"}`
	edit.System, edit.Messages[1].Calls, edit.Messages[2].Text = new("Use walrus-tusk."), &[]llm.Call{call}, new("it has walrus-tusk")
	edit.Messages = append(edit.Messages, written(llm.User, "and sk_"+"live_walrus4eC39HqLyjWDarjtT1"))
	s.must(s.Edit(edit))
	request := s.Journal().History().Request()
	sent := request.System + request.Messages[1].Calls[0].Arguments + request.Messages[2].Text + request.Messages[3].Text
	if strings.Contains(sent, "walrus") || strings.Count(sent, "[redacted:") != 4 {
		t.Errorf("the model is told %s", sent)
	}
}
