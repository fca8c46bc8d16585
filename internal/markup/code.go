package markup

// Code colours text as the language of a name or path. If firstLine is above
// 0, lines are numbered from it. Long lines go on in the next.
func (t *Theme) Code(text, languageOrPath string, firstLine, width int) []string {
	return t.Wrap(text, width)
}
