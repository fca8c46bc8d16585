package chat

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/console"
)

func percent(part, whole int) string {
	return strconv.Itoa(Percent(part, whole)) + "%"
}

// Percent is a share, rounded as the commands show it.
func Percent(part, whole int) int { return (100*part + whole/2) / max(whole, 1) }

func cost(u llm.Usage) string {
	switch {
	case u.Unpriced && u.Cost == 0:
		return "unknown, as the model has no price"
	case u.Unpriced:
		return "at least " + console.Dollars(u.Cost) + ", as a model has no price"
	case u.Cost == 0:
		return "nothing"
	}
	return "about " + console.Dollars(u.Cost)
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return amount.Of(int(since.Minutes()), "minute") + " ago"
	case since < 24*time.Hour:
		return amount.Of(int(since.Hours()), "hour") + " ago"
	case since < 14*24*time.Hour:
		return amount.Of(int(since.Hours()/24), "day") + " ago"
	}
	return t.Local().Format(time.DateOnly)
}

func spaced(status string) string { return strings.ReplaceAll(status, "_", " ") }

func firstWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
