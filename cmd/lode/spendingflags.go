package main

import "github.com/spf13/cobra"

func (f *agentFlags) addSpendingFlags(cmd *cobra.Command) {
	cmd.Flags().Var(newLimit(&f.Rules.MaxTurns, 50), "max-turns", "stop after `N` model requests")
}
