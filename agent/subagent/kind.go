// Package subagent defines the kinds of subagent: those that are built in, and
// those that users write as Markdown files with front matter.
package subagent

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/frontmatter"
)

// The budget of a kind that names none.
const defaultTurns, defaultTokens = 20, 200_000

const maxName = 64

// Kind is a role that a subagent can be given.
type Kind struct {
	Name         string
	Description  string
	Instructions string
	Path         string // of its file; empty if it is built in
	MaxTurns     int    // requests
	MaxTokens    int    // in and out, over all requests

	model string // as the definition asks for it, in vain

	// Each holds the names of tools, of their servers or of their families.
	offered, altering, withheld []string
}

// parse reads a definition. It is called name unless it says otherwise.
func parse(name string, doc frontmatter.Document) (k Kind, err error) {
	k = Kind{Name: strings.ToLower(cmp.Or(doc.Text("name"), name)), Description: strings.Join(strings.Fields(doc.Text("description")), " "), Instructions: doc.Body}
	switch {
	case k.Name == "" || len(k.Name) > maxName || strings.Trim(k.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return k, fmt.Errorf("its name must be up to %d letters, digits, - and _, and is %.80q", maxName, k.Name)
	case k.Description == "":
		return k, errors.New("its front matter needs a description, by which the model chooses it")
	case k.Instructions == "":
		return k, errors.New("it needs instructions below its front matter")
	}
	if k.MaxTurns, err = number(doc, "maxTurns", defaultTurns); err != nil {
		return k, err
	}
	if k.MaxTokens, err = number(doc, "maxTokens", defaultTokens); err != nil {
		return k, err
	}
	if model := doc.Text("model"); !strings.EqualFold(model, "inherit") {
		k.model = model
	}
	k.grant(doc)
	return k, nil
}

func number(doc frontmatter.Document, field string, otherwise int) (int, error) {
	if !doc.Has(field) {
		return otherwise, nil
	}
	n, err := strconv.Atoi(doc.Text(field))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s must be a whole number above 0, and is %.40q", field, doc.Text(field))
	}
	return n, nil
}
