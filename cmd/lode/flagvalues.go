package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// limit is a flag for a number above zero.
type limit int

func newLimit(target *int, value int) *limit {
	*target = value
	return (*limit)(target)
}

func (l *limit) Type() string { return "int" }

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

func (t *timeout) Type() string { return "duration" }

// String is empty for zero, which the help then does not give as a default.
func (t *timeout) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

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

// dollars is a flag for a sum of money above zero.
type dollars float64

func (a *dollars) Type() string { return "float" }

func (a *dollars) String() string { return strconv.FormatFloat(float64(*a), 'f', -1, 64) }

func (a *dollars) Set(text string) error {
	n, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n <= 0 {
		return errors.New("it must be a number of dollars above 0, such as 0.50")
	}
	*a = dollars(n)
	return nil
}
