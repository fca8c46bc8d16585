package main

import "github.com/spf13/cobra"

func (c *cli) settingsCommands() []*cobra.Command { return nil }
