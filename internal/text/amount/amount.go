// Package amount writes numbers for people and models to read.
package amount

import (
	"fmt"
	"strconv"
	"strings"
)

// Grouped has a comma between thousands.
func Grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Grouped(n/1000), n%1000)
}

// Of is n and the noun, whose plural must end in a plain s.
func Of(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Short gives a count in at most five columns.
func Short(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 99_950:
		return strings.Replace(fmt.Sprintf("%.1fk", float64(n)/1e3), ".0", "", 1)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return strings.Replace(fmt.Sprintf("%.1fM", float64(n)/1e6), ".0", "", 1)
}

// List joins the first twenty items, and counts the rest.
func List(items []string) string {
	const most = 20
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Dollars keeps enough digits that a small cost does not read as none.
func Dollars(cost float64) string {
	switch {
	case cost == 0 || cost >= 1:
		return fmt.Sprintf("$%.2f", cost)
	case cost < 0.0001:
		return fmt.Sprintf("$%.6f", cost)
	}
	return fmt.Sprintf("$%.4f", cost)
}

// Percent is a share, rounded to the nearest.
func Percent(part, whole int) int { return (100*part + whole/2) / max(whole, 1) }
