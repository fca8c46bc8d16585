// Package doctor checks a set-up, changing nothing, and gives the fix for each fault.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textsize"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Skipped Status = "skipped" // it could not be told without a cost
	Warning Status = "warning" // lode works, but less well or not as configured
	Failure Status = "failure"
)

// Finding is one line of a report. A Warning or a Failure has a Fix. Its text
// may come from files and servers, so a front end must escape it.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func pass(format string, args ...any) Finding {
	return Finding{Status: OK, Detail: fmt.Sprintf(format, args...)}
}

func skip(detail, how string) Finding { return Finding{Status: Skipped, Detail: detail, Fix: how} }

func warn(detail, fix string) Finding { return Finding{Status: Warning, Detail: detail, Fix: fix} }

func fail(detail, fix string) Finding { return Finding{Status: Failure, Detail: detail, Fix: fix} }

// Check looks at one thing, and changes nothing.
type Check struct {
	Name    string // of its findings, unless they have their own
	Timeout time.Duration
	Slow    string // the fix if it runs out of time
	Run     func(context.Context) []Finding
}

// Report is the findings, in the order of their checks.
type Report struct {
	Findings []Finding `json:"findings"`
	Failures int       `json:"failures"`
	Warnings int       `json:"warnings"`
}

// maxText bounds what a server's words add to a finding, in bytes.
const maxText = 1000

// runAll runs all checks at once, and passes each text through redact.
func runAll(ctx context.Context, redact func(string) string, checks ...Check) Report {
	found := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { found[i] = check.run(ctx) })
	}
	running.Wait()
	report := Report{Findings: slices.Concat(found...)}
	for i, f := range report.Findings {
		report.Findings[i].Detail, report.Findings[i].Fix = textsize.Head(redact(f.Detail), maxText), textsize.Head(redact(f.Fix), maxText)
		switch f.Status {
		case Failure:
			report.Failures++
		case Warning:
			report.Warnings++
		}
	}
	return report
}

// grace lets a check that is out of time stop what it has started. One that hangs on a dead disk never will.
const grace = 2 * time.Second

func (c Check) run(ctx context.Context) (findings []Finding) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	done := make(chan []Finding, 1)
	go func() {
		err := parallel.Guard(func() { done <- c.Run(ctx) })
		if err != nil {
			done <- []Finding{fail(err.Error(), "")}
		}
	}()
	select {
	case findings = <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	if ctx.Err() != nil {
		findings = []Finding{fail(fmt.Sprintf("no answer in %s", c.Timeout), c.Slow)}
	}
	for i := range findings {
		findings[i].Check = cmp.Or(findings[i].Check, c.Name)
	}
	return findings
}

// Text lays the report out for a terminal.
func (r Report) Text(style term.Style) string {
	width := 0
	for _, f := range r.Findings {
		width = max(width, len(f.Check))
	}
	marks := map[Status]string{OK: style.Green("ok  "), Skipped: style.Dim("skip"), Warning: style.Yellow("warn"), Failure: style.Red("FAIL")}
	var out strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s  %-*s  %s\n", marks[f.Status], width, f.Check, term.CleanLine(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(&out, "      %*s  %s %s\n", width, "", style.Bold("->"), term.CleanLine(f.Fix))
		}
	}
	fmt.Fprintf(&out, "\n%s, %s\n", amount.Of(r.Failures, "failure"), amount.Of(r.Warnings, "warning"))
	return out.String()
}
