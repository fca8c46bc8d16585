package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
)

// SettingFlags gives cmd the flags of the settings that it takes. The others do not reach it.
func (c *cli) SettingFlags(cmd *cobra.Command, keys ...string) {
	flags := cmd.Flags()
	for _, s := range c.parsed.Table() {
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
			flags.VarP(newLimit(field, defaultOf[int](s)), name, s.Short, s.Help)
		case *float64:
			flags.VarP(newDollars(field, defaultOf[float64](s)), name, s.Short, s.Help)
		case *time.Duration:
			flags.VarP(newTimeout(field, defaultOf[time.Duration](s)), name, s.Short, s.Help)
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

func newLimit(target *int, byDefault int) pflag.Value {
	*target = byDefault
	return positive[int]{target, config.ParseCount, "int", "a whole number above 0"}
}

func newTimeout(target *time.Duration, byDefault time.Duration) pflag.Value {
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

// loadsOwnSettings marks a command that is not stopped at its start by a fault in the settings.
const loadsOwnSettings = "loads its own settings"

// Prepare loads the settings for cmd, once its flags are parsed.
func (c *cli) Prepare(cmd *cobra.Command) error {
	c.cmd, c.overrides = cmd, config.Overrides{}
	for _, s := range c.parsed.Table() {
		if c.Given(config.FlagName(s.Key)) {
			c.overrides[s.Key] = s.Get()
		}
	}
	if cmd.Annotations[loadsOwnSettings] != "" {
		return nil
	}
	settings, err := c.Load(c.dir, c.notice)
	c.settings, c.values = settings, settings.Only(c.takes)
	return err
}

// Load reads the settings of dir under the command's flags, and reports only the faults that bear on the command.
func (c *cli) Load(dir string, notify func(string)) (*config.Settings, error) {
	load := config.Load
	if c.takes("embedder") && !c.takes("model") {
		load = config.LoadForSearch
	}
	settings := load(dir, c.overrides)
	settings.Notify = notify
	usesModels := c.takes("model") || c.cmd.Name() == "models"
	uses := func(key string) bool {
		return c.takes(key) || usesModels && (key == "audit" || strings.HasPrefix(key, "profiles."))
	}
	if err := settings.Vet(uses, usesModels); err != nil {
		return settings, usageError(err)
	}
	return settings, nil
}

func (c *cli) takes(key string) bool { return c.HasFlag(config.FlagName(key)) }

// HasFlag reports whether the running command has the flag.
func (c *cli) HasFlag(name string) bool { return c.cmd.Flags().Lookup(name) != nil }

// Given reports whether the user passed the flag.
func (c *cli) Given(name string) bool { return c.cmd.Flags().Changed(name) }

// Retrieval is how the command searches.
func (c *cli) Retrieval() project.Retrieval {
	r := project.NewRetrieval(c.values)
	r.Force, r.Notify, r.Progress = c.force, c.notice, c.status.Progress
	return r
}
