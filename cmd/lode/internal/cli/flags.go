package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/config"
)

// SettingFlags gives cmd the flags of the settings that it takes. The others do not reach it.
func (e *Env) SettingFlags(cmd *cobra.Command, keys ...string) {
	flags := cmd.Flags()
	for _, s := range e.Flags.Table() {
		if !slices.Contains(keys, s.Key) {
			continue
		}
		switch name := config.FlagName(s.Key); field := s.Field.(type) {
		case *string:
			flags.StringVarP(field, name, s.Short, defaultOf[string](s), s.Help)
		case *bool:
			flags.BoolVarP(field, name, s.Short, defaultOf[bool](s), s.Help)
		case *[]string:
			flags.StringSliceVarP(field, name, s.Short, defaultOf[[]string](s), s.Help)
		case *int:
			flags.VarP(NewLimit(field, defaultOf[int](s)), name, s.Short, s.Help)
		case *float64:
			flags.VarP(newDollars(field, defaultOf[float64](s)), name, s.Short, s.Help)
		case *time.Duration:
			flags.VarP(NewTimeout(field, defaultOf[time.Duration](s)), name, s.Short, s.Help)
		}
	}
}

func defaultOf[T any](s config.Setting) T {
	value, _ := s.Default.(T)
	return value
}

// positive is a flag for a quantity above zero.
type positive[T int | float64 | time.Duration] struct {
	target *T
	parse  func(any) (T, error)
	name   string // of its type
	wanted string
}

// NewLimit is a flag for a number above zero.
func NewLimit(target *int, byDefault int) pflag.Value {
	*target = byDefault
	return positive[int]{target, config.ParseCount, "int", "a whole number above 0"}
}

// NewTimeout is a flag for a duration above zero. A bare number is seconds.
func NewTimeout(target *time.Duration, byDefault time.Duration) pflag.Value {
	*target = byDefault
	return positive[time.Duration]{target, config.ParseDuration, "duration", "a time above 0, such as 90s or 5m"}
}

func newDollars(target *float64, byDefault float64) pflag.Value {
	*target = byDefault
	return positive[float64]{target, config.ParseDollars, "float", "a number of dollars above 0, such as 0.50"}
}

func (p positive[T]) Type() string { return p.name }

// String is "0" for any zero, which the help then does not give as a default.
func (p positive[T]) String() string {
	if *p.target == 0 {
		return "0"
	}
	return fmt.Sprint(*p.target)
}

func (p positive[T]) Set(text string) (err error) {
	*p.target, err = p.parse(text)
	if err != nil {
		return errors.New("it must be " + p.wanted)
	}
	return nil
}

// AllFlag adds --all. also says what it adds to a list.
func AllFlag(cmd *cobra.Command, all *bool, also string) {
	cmd.Flags().BoolVar(all, "all", false, "list all; also "+also)
}

// LimitFlag adds --limit.
func LimitFlag(cmd *cobra.Command, n *int, byDefault int) {
	cmd.Flags().VarP(NewLimit(n, byDefault), "limit", "k", "show at most `N` results")
}

// TokensFlag adds --tokens.
func TokensFlag(cmd *cobra.Command, n *int) {
	cmd.Flags().Var(NewLimit(n, 4000), "tokens", "print at most `N` tokens")
}
