package permission

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/secret"
)

// A rule is the words of one command, with spaces between them. A word that ends in * stands for any that begins
// so, and a last * alone for any further words and any input. The settings refuse quotes and other shell syntax.

// Allowed gives the rules that let line run in root: each of its commands matches one or only reads,
// and none names a secret file. It gives none if that is not so, or if the line needs none.
func Allowed(root, line string, rules []string) (used []string) {
	return cover(root, line, func(c command) string { return c.firstOf(rules) })
}

// maxSuggested is how many rules a user can be expected to judge at once.
const maxSuggested = 3

// Suggest gives the rules that line needs beside these to be [Allowed], or none if no sensible ones would do.
func Suggest(root, line string, rules []string) (more []string) {
	more = cover(root, line, func(c command) string { return c.firstOf(append(slices.Clip(rules), c.sensibleRule())) })
	more = slices.DeleteFunc(more, func(rule string) bool { return slices.Contains(rules, rule) })
	if len(more) > maxSuggested {
		return nil
	}
	return more
}

func cover(root, line string, ruleFor func(command) string) []string {
	ck := &checker{root: root, folders: []string{root}, ruleFor: ruleFor}
	// Beside a command that makes files, a glob may give a reader other words than it was judged by, options too.
	if !ck.line(line) || ck.readsGlob {
		return nil
	}
	return ck.used
}

// command is a simple one, as a rule sees it.
type command struct {
	variables []string // NAME=value
	words     []word
	fed       bool // it has input, which to sh or xargs is as good as arguments
}

// byRule reports whether a rule covers a call whose words expand to args.
func (ck *checker) byRule(call *syntax.CallExpr, args []string) bool {
	c, known := commandOf(call)
	if !known {
		return false
	}
	name, moved := c.words[0].text, len(ck.folders) > 1
	switch {
	case name == "cd", name == "pushd", name == "popd": // later paths would be judged in the wrong folder
		return false
	case moved && strings.Contains(name, "/") && !filepath.IsAbs(name): // there it is another program
		return false
	}
	c.fed = ck.fed
	rule := ck.ruleFor(c)
	if rule == "" || !ck.showsNoSecret(filepath.Base(name), slices.Concat(c.variables, args[len(call.Args)-len(c.words)+1:])) {
		return false
	}
	if !slices.Contains(ck.used, rule) {
		ck.used = append(ck.used, rule)
	}
	return true
}

// commandOf leaves out a plain "timeout 60", which only takes away from what its command can do.
func commandOf(call *syntax.CallExpr) (c command, known bool) {
	for _, a := range call.Assigns {
		if a.Append || a.Index != nil || a.Value == nil {
			return c, false
		}
		value, ok := literal(a.Value, nil)
		if !ok {
			return c, false
		}
		c.variables = append(c.variables, a.Name.Value+"="+value.text)
	}
	for _, w := range call.Args {
		arg, _ := literal(w, nil) // it has been expanded
		c.words = append(c.words, arg)
	}
	if len(c.words) > 2 && c.words[0].text == "timeout" && isDuration(c.words[1].text) {
		c.words = c.words[2:]
	}
	return c, !strings.Contains(c.words[0].text, "=")
}

func isDuration(text string) bool {
	number := strings.TrimRight(text, "smh")
	return number != "" && strings.Trim(number, "0123456789") == ""
}

func (c command) firstOf(rules []string) string {
	if at := slices.IndexFunc(rules, c.matches); at >= 0 {
		return rules[at]
	}
	return ""
}

func (c command) matches(rule string) bool {
	variables, wanted := splitRule(rule)
	words := c.words
	if n := len(wanted) - 1; n > 0 && wanted[n] == "*" {
		wanted, words = wanted[:n], words[:min(n, len(words))]
	} else if c.fed {
		return false
	}
	return slices.EqualFunc(variables, c.variables, fits) && slices.EqualFunc(wanted, words, func(want string, w word) bool {
		return w.pattern == "" && fits(want, w.text) && (want == w.text || !slices.Contains(strings.Split(w.text, "/"), ".."))
	})
}

// splitRule parts the variables that a rule begins with from its command.
func splitRule(rule string) (variables, words []string) {
	words = strings.Fields(rule)
	at := max(slices.IndexFunc(words, func(w string) bool { return !strings.Contains(w, "=") }), 0)
	return words[:at], words[at:]
}

func fits(want, text string) bool {
	start, open := strings.CutSuffix(want, "*")
	return text == want || open && strings.HasPrefix(text, start)
}

// showsNoSecret takes every argument for a path, and each part of one such as --file=a, -fa, @a or HEAD:a.
func (ck *checker) showsNoSecret(name string, args []string) bool {
	var paths, operands []string
	for _, arg := range args {
		paths = append(append(paths, arg), strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune("=:,@ ", r) })...)
		if !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
		} else if len(arg) > 2 {
			paths = append(paths, arg[2:])
		}
	}
	switch p, _ := lookUp(name); {
	case p.shows == tree && !ck.search("rg", args, operands): // an option that is not known may make it recursive
		return false
	case name == "diff" && slices.ContainsFunc(operands, ck.isFolder):
		return false
	}
	return all(paths, ck.noSecret)
}

func (ck *checker) noSecret(name string) bool {
	return name == os.DevNull || all(ck.folders, func(folder string) bool {
		target, err := filepath.EvalSymlinks(join(folder, name))
		if err != nil { // missing, though git may remember it
			return !files.IsSecret(name, nil)
		}
		return !files.InGit(target) && ck.harmless(target)
	})
}

//go:embed sensible.txt
var sensible string

// maxRule is the length in bytes of the longest rule that is suggested.
const maxRule = 80

// sensibleRule leaves the arguments open only for the commands in sensible.txt. It is empty if no rule
// can spell c, or one would store a secret.
func (c command) sensibleRule() string {
	var words []string
	for _, w := range c.words {
		words = append(words, w.text)
	}
	rest := ""
	for line := range strings.Lines(sensible) {
		start := strings.Fields(line)
		if len(start) > 0 && len(start) <= len(words) && slices.EqualFunc(start, words[:len(start)], startsLike) {
			words, rest = words[:len(start)], " *"
			break
		}
	}
	words = slices.Concat(c.variables, words)
	rule := strings.Join(words, " ") + rest
	if !all(words, isPlain) || len(rule) > maxRule || len(secret.NewFinder().Find(rule)) > 0 {
		return ""
	}
	return rule
}

func startsLike(want, text string) bool {
	if want == "NAME" {
		return !strings.HasPrefix(text, "-") && !strings.Contains(text, "=")
	}
	return slices.Contains(strings.Split(want, "|"), text)
}

func isPlain(text string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	return text != "" && strings.Trim(text, plain) == ""
}
