package tools

import (
	"fmt"
	"strings"

	"github.com/lode/lode/internal/secret"
)

// The model has masks in the place of secrets. These wrappers put the values back into its calls, so that it can
// change the text around a secret, and refuse a call that would put a mask on disk or a secret in another file.

func (e editor) editMasked(scope Scope, args editArgs) (Action, error) {
	texts := []*string{&args.OldText, &args.NewText}
	for i := range args.More {
		texts = append(texts, &args.More[i].OldText, &args.More[i].NewText)
	}
	if err := e.restore(scope, args.Path, texts...); err != nil {
		return Action{}, err
	}
	return scope.withoutBareMask(e.edit(scope, args))
}

func (e editor) writeMasked(scope Scope, args writeArgs) (Action, error) {
	if err := e.restore(scope, args.Path, &args.Content); err != nil {
		return Action{}, err
	}
	return scope.withoutBareMask(e.write(scope, args))
}

func (e editor) restore(scope Scope, name string, texts ...*string) error {
	for _, text := range texts {
		if !secret.HasMask(*text) {
			continue
		}
		f, _ := e.open(name) // a new file holds no value, and the tool reports any other failure
		restored, stray := scope.Secrets.Restore(*text, f.text)
		if stray != "" {
			return fmt.Errorf("%s stands for a secret that %s does not hold, so nothing was written. A mask can stay in its own file. "+
				"Elsewhere, read the value from the environment, or write a placeholder and ask the user to fill it in", stray, name)
		}
		*text = restored
	}
	return nil
}

// withoutBareMask refuses a mask without its tag where a secret is or was. Elsewhere that is ordinary text, as in a logger.
func (s Scope) withoutBareMask(action Action, err error) (Action, error) {
	count := func(text string) int { return strings.Count(strings.ToLower(text), secret.Mask) }
	if err != nil || count(action.New) <= count(action.Old) {
		return action, err
	}
	hidden := func(text string) int { return strings.Count(s.Secrets.Mask(text), "[redacted:") }
	if secret.IsFile(action.Subject) || hidden(action.New) < hidden(action.Old) {
		return Action{}, fmt.Errorf("%s would stand in %s in the place of a secret, so nothing was written. "+
			"To keep a value, copy its whole mask, with the tag. For a new one, ask the user", secret.Mask, action.Subject)
	}
	return action, nil
}

// restoreCommand gives a command line the values that were given for use. Any other mask would be used as if it were one.
func (s Scope) restoreCommand(line string) (string, error) {
	restored, stray := s.Secrets.Restore(line, "")
	if stray != "" {
		return "", fmt.Errorf("%s is a mask and not the secret itself, so nothing was run. Have the command read the value "+
			"from its file. To change the text around it, use edit", stray)
	}
	return restored, nil
}
