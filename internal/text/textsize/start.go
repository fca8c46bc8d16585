package textsize

// Start is text, or as much of its start as fits in so many tokens, with an ellipsis.
func Start(text string, tokens int) string {
	tokens = max(tokens, 0)
	start := text
	for size := EstimateTokens(start); size > tokens; size = EstimateTokens(start) {
		start = Head(start, len(start)*tokens/size)
	}
	if start != text {
		start += "…"
	}
	return start
}
