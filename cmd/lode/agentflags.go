package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/app"
)

// agentFlags are the settings of the commands that talk to a model.
type agentFlags struct {
	app.AgentOptions
	model     modelFlags
	safety    safetyFlags
	session   sessionFlags
	retrieval string

	json, quiet bool
}

func (f *agentFlags) add(cmd *cobra.Command) {
	f.addWorkFlags(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON event a line")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "print only the answer")
}

func (f *agentFlags) addWorkFlags(cmd *cobra.Command) {
	f.addModelFlags(cmd)
	f.addSafetyFlags(cmd)
	f.addSpendingFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.retrieval, "retrieval", "hybrid", "retrieve by `MODE`: hybrid, bm25, dense, or off for no pack and no search tool")
}

// limit is a flag for a number above zero.
type limit int

func newLimit(target *int, value int) *limit {
	*target = value
	return (*limit)(target)
}

func (l *limit) Type() string   { return "int" }
func (l *limit) String() string { return strconv.Itoa(int(*l)) }

func (l *limit) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number above 0")
	}
	*l = limit(n)
	return nil
}

// timeout is a flag for a duration above zero. A bare number is seconds.
type timeout time.Duration

func newTimeout(target *time.Duration, value time.Duration) *timeout {
	*target = value
	return (*timeout)(target)
}

func (t *timeout) Type() string   { return "duration" }
func (t *timeout) String() string { return time.Duration(*t).String() }

func (t *timeout) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("it must be a time above 0, such as 90s or 5m")
	}
	*t = timeout(d)
	return nil
}
