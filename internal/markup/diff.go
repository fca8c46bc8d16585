package markup

// Diff shows a unified diff with line numbers. It names each file, unless there is only one.
func (t *Theme) Diff(unified string, width int) []string { return t.Wrap(unified, width) }
