package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode/lode/internal/config"
)

// Env is where a command runs: its console, its folder and the settings there.
type Env struct {
	*Console
	Dir   string
	Force bool
	Flags config.Values // what the flags of settings are parsed into

	// These are set by Prepare.
	Overrides config.Overrides // the Flags that the user gave
	Settings  *config.Settings
	Values    config.Values // those of Settings that the command has a flag for
	cmd       *cobra.Command
}

// LoadsOwnSettings marks a command that loads the settings later. It gets no Settings or Values from Prepare.
const LoadsOwnSettings = "loads its own settings"

// Prepare loads the settings for cmd, once its flags are parsed.
func (e *Env) Prepare(cmd *cobra.Command) error {
	e.cmd, e.Overrides = cmd, config.Overrides{}
	for _, s := range e.Flags.Table() {
		if s.Group != "" && e.Given(config.FlagName(s.Key)) { // --deny is not the setting of that name
			e.Overrides[s.Key] = s.Get()
		}
	}
	if cmd.Annotations[LoadsOwnSettings] != "" {
		return nil
	}
	settings, err := e.Load(e.Dir, e.Notice)
	e.Settings, e.Values = settings, settings.Only(e.usesKey)
	return err
}

// Load reads the settings of dir under the command's flags, and reports only the faults that bear on the command.
func (e *Env) Load(dir string, notify func(string)) (*config.Settings, error) {
	load := config.Load
	if e.usesKey("embedder") && !e.usesKey("model") {
		load = config.LoadForSearch
	}
	settings := load(dir, e.Overrides)
	settings.Notify = notify
	usesModels := e.usesKey("model") || e.cmd.Name() == "models"
	uses := func(key string) bool {
		return e.usesKey(key) || usesModels && (key == "audit" || key == "allow" || key == "deny" || strings.HasPrefix(key, "profiles."))
	}
	if err := settings.Vet(uses, usesModels); err != nil {
		return settings, UsageError(err)
	}
	return settings, nil
}

func (e *Env) usesKey(key string) bool { return e.HasFlag(config.FlagName(key)) }

// HasFlag reports whether the running command has the flag.
func (e *Env) HasFlag(name string) bool { return e.cmd.Flags().Lookup(name) != nil }

// Given reports whether the user passed the flag.
func (e *Env) Given(name string) bool { return e.cmd.Flags().Changed(name) }

// Relative names a path as results do: from the folder given with -C.
func (e *Env) Relative(path string) string {
	if dir, err := filepath.Abs(e.Dir); err == nil && filepath.IsAbs(path) {
		if inside, err := filepath.Rel(dir, path); err == nil {
			return inside
		}
	}
	return filepath.Clean(path)
}

// CheckDir refuses a -C that names no folder.
func (e *Env) CheckDir() error {
	if info, err := os.Stat(e.Dir); err != nil {
		return UsageError(err)
	} else if !info.IsDir() {
		return UsageErrorf("%s is not a folder", e.Dir)
	}
	return nil
}
