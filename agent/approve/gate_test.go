package approve

import (
	"context"
	"testing"

	"github.com/lode/lode/tools"
)

func TestWhoDecides(t *testing.T) {
	edit := Request{Effect: tools.Changes, Subject: "a.go", Diff: "+a", CallID: "1"}
	command := Request{Effect: tools.Executes, Subject: "make", CallID: "1"}
	with := func(r Request, change func(*Request)) Request {
		change(&r)
		return r
	}
	yes := Decision{Allowed: true}
	for name, c := range map[string]struct {
		mode    Mode
		policy  Policy
		request Request
		allowed bool
		by      Decider
	}{
		"an edit asks":                 {Default, Policy{}, edit, false, ByUser},
		"accept-edits allows an edit":  {AcceptEdits, Policy{}, edit, true, ByMode},
		"accept-edits asks to run":     {AcceptEdits, Policy{}, command, false, ByUser},
		"bypass runs":                  {Bypass, Policy{}, command, true, ByMode},
		"bypass stays in the sandbox":  {Bypass, Policy{}, with(command, func(r *Request) { r.Unsandboxed = true }), false, ByUser},
		"bypass asks after strangers":  {Bypass, Policy{}, Request{Effect: tools.Reaches, Strangers: true}, false, ByUser},
		"bypass asks after an edit":    {Bypass, Policy{}, with(command, func(r *Request) { r.Edited = true }), false, ByUser},
		"read-only beats bypass":       {Bypass, Policy{ReadOnly: true}, edit, false, ByMode},
		"plan beats an answer":         {Plan, Policy{Answer: &Answer{yes, "1", "+a"}}, edit, false, ByMode},
		"an answer holds":              {Default, Policy{Answer: &Answer{yes, "1", "+a"}}, edit, true, ByUser},
		"not for another diff":         {Default, Policy{Answer: &Answer{yes, "1", "+b"}}, edit, false, ByUser},
		"not for another call":         {Default, Policy{Answer: &Answer{yes, "2", "+a"}}, edit, false, ByUser},
		"a denial beats bypass":        {Bypass, Policy{Answer: &Answer{Decision{}, "1", "+b"}}, edit, false, ByUser},
		"granted tests run":            {Default, Policy{Granted: []string{"make"}}, with(command, func(r *Request) { r.CallID = "" }), true, ByEarlier},
		"a grant is not for the model": {Default, Policy{Granted: []string{"make"}}, command, false, ByUser},
	} {
		policy := c.policy
		policy.Gate, policy.Notify = NewGate(c.mode), func(string) {}
		policy.Approver = Func(func(context.Context, Request) (Decision, error) { return Decision{}, nil })
		if decision, by, err := policy.Decide(t.Context(), c.request); err != nil || decision.Allowed != c.allowed || by != c.by {
			t.Errorf("%s: got %+v by %q, %v", name, decision, by, err)
		}
	}
}

func TestAlwaysCoversOnlyTheSameCommandInTheSandbox(t *testing.T) {
	policy := Policy{Gate: NewGate(Default), Approver: Func(func(context.Context, Request) (Decision, error) {
		return Decision{Allowed: true, Always: true}, nil
	})}
	for i, c := range []struct {
		request Request
		by      Decider
	}{
		{Request{Subject: "make", Unsandboxed: true}, ByUser},
		{Request{Subject: "make"}, ByUser},
		{Request{Subject: "make"}, ByAlways},
		{Request{Subject: "make all"}, ByUser},
		{Request{Subject: "make", Unsandboxed: true}, ByUser},
		{Request{Subject: "make", Edited: true}, ByUser},
	} {
		c.request.Effect = tools.Executes
		if _, by, _ := policy.Decide(t.Context(), c.request); by != c.by {
			t.Errorf("request %d was decided by %q, want %q", i, by, c.by)
		}
	}
}
