// Package amount writes numbers for people and models to read.
package amount

import (
	"fmt"
	"strconv"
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
