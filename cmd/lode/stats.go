package main

import "github.com/spf13/cobra"

func (c *cli) statsCommands() []*cobra.Command { return nil }
