package main

import "github.com/spf13/cobra"

func (c *cli) undoCommands() []*cobra.Command { return nil }
