package main

import "github.com/spf13/cobra"

func (c *cli) modelCommands() []*cobra.Command { return nil }
