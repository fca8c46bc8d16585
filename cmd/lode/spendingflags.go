package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

func (f *agentFlags) addSpendingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(newLimit(&f.Rules.MaxTurns, 50), "max-turns", "stop after `N` model requests")
	flags.Var(newLimit(&f.Rules.Spending.MaxTokens, 0), "max-tokens", "stop before the task's input and output tokens pass `N`")
	flags.Var((*dollars)(&f.Rules.Spending.MaxCost), "max-cost", "stop before the task's estimated cost passes this many US `DOLLARS`")
}

// dollars is a flag for a sum of money above zero.
type dollars float64

func (a *dollars) Type() string   { return "float" }
func (a *dollars) String() string { return strconv.FormatFloat(float64(*a), 'f', -1, 64) }

func (a *dollars) Set(text string) error {
	n, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n <= 0 {
		return errors.New("it must be a number of dollars above 0, such as 0.50")
	}
	*a = dollars(n)
	return nil
}
