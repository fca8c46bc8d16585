package main

import (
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

// reportSettings speaks only of the settings that cmd uses.
func (c *cli) reportSettings(cmd *cobra.Command) error {
	usesModels := cmd.Flags().Lookup("model") != nil || cmd.Name() == "models"
	uses := func(key string) bool {
		return cmd.Flags().Lookup(config.FlagName(key)) != nil || usesModels && (key == "audit" || strings.HasPrefix(key, "profiles."))
	}
	if err := c.settings.Vet(uses, usesModels); err != nil {
		return usageError(err)
	}
	return nil
}
