package chat

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/amount"
)

func percent(part, whole int) string {
	return strconv.Itoa(amount.Percent(part, whole)) + "%"
}

func cost(u llm.Usage) string {
	switch {
	case u.Unpriced && u.Cost == 0:
		return "unknown, as the model has no price"
	case u.Unpriced:
		return "at least " + amount.Dollars(u.Cost) + ", as a model has no price"
	case u.Cost == 0:
		return "nothing"
	}
	return "about " + amount.Dollars(u.Cost)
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
