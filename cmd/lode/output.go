package main

import (
	"encoding/json"
	"fmt"

	"github.com/lode/lode/internal/term"
)

func (c *cli) printJSON(value any) error {
	c.status.Clear()
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// print writes value as JSON if that is asked for, or else the lines.
func (c *cli) print(value any, lines ...string) error {
	if c.json {
		return c.printJSON(value)
	}
	c.status.Clear()
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.stdout, line); err != nil {
			return err
		}
	}
	return nil
}

func (c *cli) notice(message string) { c.status.Say("lode: " + term.CleanLine(message)) }
