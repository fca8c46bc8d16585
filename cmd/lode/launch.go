package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lode/lode/internal/app"
)

// settledLater marks a command that reads the settings itself, and is not stopped by them as it starts.
const settledLater = "settled later"

// launcher gives cmd the flags of a long-lived front end. What the user passes
// goes on top of the settings of each folder that is opened.
func (c *cli) launcher(cmd *cobra.Command) app.Launcher {
	c.launchFlags(cmd)
	cmd.Annotations = map[string]string{settledLater: "true"}
	return func(dir, journal string, notify func(string)) (app.Setup, error) {
		there, fresh := &cli{dir: dir, notify: notify}, &cobra.Command{}
		flags := there.launchFlags(fresh)
		if err := copyGiven(fresh.Flags(), cmd.Flags()); err != nil {
			return app.Setup{}, err
		}
		if err := there.applySettings(fresh); err != nil {
			return app.Setup{}, err
		}
		if err := flags.checkTestFlags(fresh); err != nil {
			return app.Setup{}, err
		}
		// A session may have switched to another provider, whose key is not for that address.
		given := fresh.Flags().Changed
		flags.safety.given = func(flag string) bool { return given(flag) && (flag != "base-url" || given("model")) }
		flags.Journal = journal
		return there.setUp(flags)
	}
}

func (c *cli) launchFlags(cmd *cobra.Command) *agentFlags {
	f := &agentFlags{}
	c.projectFlags(cmd)
	c.remoteFlags(cmd)
	f.addWorkFlags(cmd)
	f.addTestFlags(cmd)
	addWebFlags(cmd)
	f.addRememberFlag(cmd, true)
	return f
}

// copyGiven only reads from, which several conversations may do at once.
func copyGiven(to, from *pflag.FlagSet) (err error) {
	to.VisitAll(func(flag *pflag.Flag) {
		if !from.Changed(flag.Name) {
			return
		}
		given := from.Lookup(flag.Name).Value
		if list, ok := given.(pflag.SliceValue); ok {
			err = cmp.Or(err, to.Set(flag.Name, ""), flag.Value.(pflag.SliceValue).Replace(append([]string{}, list.GetSlice()...)))
		} else {
			err = cmp.Or(err, to.Set(flag.Name, given.String()))
		}
	})
	return err
}
