package app_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
)

func TestAPanicInASubagentIsItsFailure(t *testing.T) {
	c := newCrew(t, scripts{"parent": {delegate("explore", "how do parcels travel?"), say("Done.")}})
	c.during = func(_ context.Context, who string) {
		if who != "parent" {
			panic("broken")
		}
	}
	c.send(event.Completed)
	c.has(c.told("parent"), "a fault in lode", "broken")
}

func TestAPanicInASummaryIsItsFailure(t *testing.T) {
	m := newMarathon(t, 8).open()
	m.do(m.task, event.Completed)
	sound := m.summarise
	m.summarise = func(context.Context, llm.Request) (llm.Reply, error) { panic("broken") }
	_, err := m.Compact(m.ctx, "")
	m.has(fmt.Sprint(err), "a fault in lode", "broken")
	m.summarise = sound
	m.compact("")
}
