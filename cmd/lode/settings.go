package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/config"
)

// applySettings gives each flag of cmd that the user left out its value from
// the other layers. Such a flag is not marked as changed.
func (c *cli) applySettings(cmd *cobra.Command) error {
	flags := cmd.Flags()
	load := config.Load
	if flags.Lookup("embedder") != nil && flags.Lookup("model") == nil {
		load = config.LoadForSearch
	}
	c.settings = load(c.dir, givenFlags(flags))
	c.settings.Notify = c.notice
	if cmd.Annotations[settledLater] != "" {
		return nil
	}
	if err := c.reportSettings(cmd); err != nil {
		return err
	}
	for _, v := range c.settings.Values() {
		flag := flags.Lookup(config.FlagName(v.Key))
		if flag == nil || v.Layer == config.Default || v.Layer == config.Flag {
			continue
		}
		if err := flag.Value.Set(v.Text); err != nil {
			return usageErrorf("%s: %s: %w", v.Source, v.Key, err)
		}
	}
	return nil
}

func givenFlags(flags *pflag.FlagSet) map[string]string {
	given := map[string]string{}
	flags.Visit(func(flag *pflag.Flag) {
		given[flag.Name] = flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			given[flag.Name] = strings.Join(list.GetSlice(), ",")
		}
	})
	return given
}

// reportSettings speaks only of the settings that cmd uses. A command that
// talks to a model stops at any fault, as a misspelt key may have been meant to
// restrain it. A search goes on.
func (c *cli) reportSettings(cmd *cobra.Command) error {
	usesModels := cmd.Flags().Lookup("model") != nil || cmd.Name() == "models"
	uses := func(key string) bool {
		return cmd.Flags().Lookup(config.FlagName(key)) != nil || usesModels && (key == "audit" || strings.HasPrefix(key, "profiles."))
	}
	var faults []error
	for _, problem := range c.settings.Problems {
		switch {
		case problem.Key != "" && (!uses(problem.Key) || cmd.Flags().Changed(config.FlagName(problem.Key))):
		case problem.Key != "" || usesModels:
			faults = append(faults, problem)
		case uses("embedder"):
			c.notice(problem.Error())
		}
	}
	if faults != nil {
		return usageError{errors.Join(faults...)}
	}
	var ignored []string
	for _, v := range c.settings.Project.Guarded {
		if uses(v.Key) {
			ignored = append(ignored, v.Key)
		}
	}
	if project := c.settings.Project; ignored != nil && project.Ignored {
		c.notice(fmt.Sprintf("ignored %s in %s: %s", strings.Join(ignored, ", "), project.File, project.Advice()))
	}
	return nil
}
