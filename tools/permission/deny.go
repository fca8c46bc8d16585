package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Certainty is how sure it is that a line runs a command.
type Certainty int

// The certainties.
const (
	No    Certainty = iota
	Maybe           // it depends on what is known only once the line runs, or on a program's own syntax
	Yes
)

// Denied finds the rule that line is most sure to break. A rule holds whatever arguments follow it, and wherever its
// options stand. What a script or a build runs is not seen: the sandbox is the boundary.
func Denied(line string, rules []string) (rule string, sure Certainty) {
	for _, r := range rules {
		_, words := splitRule(r)
		d := denial{program: filepath.Base(words[0])}
		for _, w := range words[1:] {
			if strings.HasPrefix(w, "-") {
				d.options = append(d.options, w)
			} else if w != "*" {
				d.operands = append(d.operands, w)
			}
		}
		d.script(line, Yes, 0)
		if d.found > sure {
			rule, sure = r, d.found
		}
	}
	return rule, sure
}

// denial looks through a line for one rule's command. Words are texts, of which an unknown one is [unknown].
type denial struct {
	program           string
	options, operands []string
	found             Certainty
}

// unknown stands for what the shell expands, to any number of words. No line holds it.
const unknown = "\x00"

// maxWords bounds the work on one command, which grows with their square.
const maxWords = 2000

func (d *denial) note(c Certainty) { d.found = max(d.found, c) }

// script finds no more than most.
func (d *denial) script(line string, most Certainty, depth int) {
	if depth > maxNesting || strings.Contains(line, unknown) {
		d.note(Maybe)
		return
	}
	statements, whole := parse(line)
	if !whole || strings.Contains(line, "\r") {
		d.note(Maybe)
	}
	for _, statement := range statements {
		syntax.Walk(statement, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok {
				d.call(texts(call.Args), most, depth)
			}
			return true
		})
	}
}

func texts(words []*syntax.Word) (all []string) {
	for _, w := range words {
		switch arg, ok := literal(w, map[string]string{"HOME": "/home"}); { // a program's folder does not matter
		case w.Lit() == "[":
			all = append(all, "[")
		case ok && arg.pattern == "":
			all = append(all, arg.text)
		default:
			all = append(all, unknown)
		}
	}
	return all
}

// call tries each word as the program, since any program may be a wrapper that is not known.
func (d *denial) call(words []string, most Certainty, depth int) {
	if len(words) > maxWords {
		words = words[:maxWords]
		d.note(Maybe)
	}
	next := most // how sure it is that the next plain word is a program
	for i := 0; i < len(words); i++ {
		name, args := filepath.Base(words[i]), words[i+1:]
		sure := max(next, Maybe)
		d.note(min(sure, d.match(name, args)))
		_, reads := lookUp(name)
		mayBeValue := i > 0 && strings.HasPrefix(words[i-1], "-")
		switch {
		case name == unknown && next > No:
			d.note(Maybe)
		case name == "command" && hasOption(args[:min(1, len(args))], "vV"), reads && next > No && !mayBeValue:
			return
		case name == "-exec", name == "-execdir", name == "-ok", name == "-okdir":
			hidePlaceholder(args)
			next = most
		case slices.Contains(wrappers, name):
			if name == "xargs" {
				hidePlaceholder(args)
				words = append(words, unknown) // for what it reads
			}
			next = sure
		case slices.Contains(shells, name):
			d.shell(args, next, depth)
			next = No
		case next == No:
		case name == "trap":
			for _, arg := range args {
				d.script(arg, sure, depth+1)
			}
			return
		case name == "eval":
			d.script(strings.Join(args, " "), sure, depth+1)
			return
		case name == "alias", name == "hash", (name == "source" || name == ".") && !namesScript(args):
			d.note(Maybe)
		case strings.ContainsAny(words[i], " \t\n"): // as in env -S and watch
			d.script(words[i], Maybe, depth+1)
		case i > 0 && isSetting(words[i]):
		case mayBeValue:
			next = Maybe
		default:
			next = No
		}
	}
}

// hidePlaceholder makes those arguments unknown that xargs or find fills in.
func hidePlaceholder(args []string) {
	placeholder := "{}"
	for i, arg := range args {
		switch {
		case i > 0 && args[i-1] == "-I":
			placeholder = arg
		case len(arg) > 2 && strings.HasPrefix(arg, "-I"):
			placeholder = arg[2:]
		case strings.Contains(arg, placeholder):
			args[i] = unknown
		}
	}
}

// shell follows sh -c. A shell that is given no script runs its input.
func (d *denial) shell(args []string, sure Certainty, depth int) {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case hasOption(args, "c"):
		for _, operand := range operands { // an option's value may come before the script
			d.script(operand, max(sure, Maybe), depth+1)
		}
	case sure > No && (hasOption(args, "so") || !namesScript(operands)):
		d.note(Maybe)
	}
}

func namesScript(args []string) bool {
	return len(args) > 0 && args[0] != unknown && !strings.HasPrefix(args[0], "/dev/")
}

func (d *denial) match(name string, args []string) Certainty {
	if name != d.program {
		return No
	}
	sure := d.hasOperands(args)
	for _, option := range d.options {
		switch {
		case givesOption(args, option):
		case slices.Contains(args, unknown):
			sure = min(sure, Maybe)
		default:
			return No
		}
	}
	return sure
}

// hasOperands is sure if only options and their values stand before and between the rule's operands.
func (d *denial) hasOperands(args []string) Certainty {
	wanted, sure := d.operands, Yes
	for i, arg := range args {
		switch {
		case len(wanted) == 0:
		case fits(wanted[0], arg) || filepath.Clean(wanted[0]) == filepath.Clean(arg):
			wanted = wanted[1:]
		case arg == unknown && sure == Yes:
			if d.hasOperands(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == unknown })) == Yes {
				return Yes
			}
			return Maybe
		case !strings.HasPrefix(arg, "-") && (i == 0 || !strings.HasPrefix(args[i-1], "-")):
			sure = Maybe
		}
	}
	if len(wanted) > 0 {
		return No
	}
	return sure
}

// givesOption finds -rf in "-f -r" too, and --force in --force=yes.
func givesOption(args []string, option string) bool {
	exact := slices.ContainsFunc(args, func(arg string) bool { return fits(option, arg) || strings.HasPrefix(arg, option+"=") })
	return exact || option != "-" && !strings.HasPrefix(option, "--") &&
		all(strings.Split(option[1:], ""), func(letter string) bool { return hasOption(args, letter) })
}
