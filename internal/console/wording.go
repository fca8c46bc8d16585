package console

import (
	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/term"
)

// Verdict says how a test run ended, without colour. Any detail follows a colon.
func Verdict(test agent.TestResult) string { return verdict(term.Style{}, test) }

// Dollars writes a cost as every front end does.
func Dollars(cost float64) string { return dollars(cost) }
