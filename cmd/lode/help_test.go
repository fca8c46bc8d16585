package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/testkit/testenv"
)

func testRoot() *cobra.Command { return newRoot(&cli.Env{Console: &cli.Console{}}) }

func everyCommand() []*cobra.Command {
	all := []*cobra.Command{testRoot()}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	slices.SortFunc(all, func(a, b *cobra.Command) int { return strings.Compare(a.CommandPath(), b.CommandPath()) })
	return all
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range everyCommand() {
		script, err := syntax.NewParser().Parse(strings.NewReader(cmd.Example), cmd.CommandPath())
		if err != nil {
			t.Fatal(err)
		}
		shown := false
		for node := range syntax.Preorder(script) {
			call, ok := node.(*syntax.CallExpr)
			if !ok {
				continue
			}
			words, err := expand.Fields(nil, call.Args...)
			if err != nil {
				t.Fatal(err)
			}
			if dashes := slices.Index(words, "--"); words[0] != "lode" { // another program may be given the command
				words = words[dashes+1:]
			}
			if words[0] != "lode" {
				continue
			}
			found, rest, err := testRoot().Find(words[1:])
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", words, err)
			}
			shown = shown || strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
		}
		if !shown {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}

// What a command adds to a flag's meaning follows a semicolon, or is its default.
func TestAFlagMeansTheSameEverywhere(t *testing.T) {
	addition := regexp.MustCompile(`(;| \(default).*`)
	seen := map[string]string{}
	for _, cmd := range everyCommand() {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			meaning := "-" + f.Shorthand + " " + addition.ReplaceAllString(f.Usage, "")
			for name, now := range map[string]string{"--" + f.Name: meaning, "-" + f.Shorthand: f.Name} {
				if before := seen[name]; name != "-" && before != "" && before != now {
					t.Errorf("%s of %s is %q, and elsewhere %q", name, cmd.CommandPath(), now, before)
				}
				seen[name] = now
			}
		})
	}
	for _, section := range cli.FlagSections {
		for name := range strings.FieldsSeq(section.First) {
			if seen["--"+name] == "" {
				t.Errorf("the help's section %s has --%s, which no command takes", section.Title, name)
			}
		}
	}
}

func TestCommandLineScripts(t *testing.T) {
	testscript.Run(t, agentScripts(t, "testdata/commandline"))
}

func TestCompletionInShells(t *testing.T) {
	const helpers = "/usr/share/bash-completion/bash_completion"
	shells := map[string][]string{
		"bash": {"--norc", "-c", "source " + helpers + `; source <(lode completion bash)
			COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_lode 2>/dev/null; printf '%s\n' "${COMPREPLY[@]}"`, "bash"},
		"fish": {"--no-config", "-c", `lode completion fish | source; complete --do-complete $argv[1]`},
	}
	for shell, args := range shells {
		t.Run(shell, func(t *testing.T) {
			_, err := exec.LookPath(shell)
			if shell == "bash" && err == nil {
				_, err = os.Stat(helpers)
			}
			testenv.Need(t, shell+" with completion", err)
			dir := t.TempDir()
			testenv.Write(t, dir, map[string]string{"inner/file": ""})
			for line, want := range map[string]string{
				"lode sea": "search", "lode run --permi": "--permission", "lode run --permission acc": "accept-edits",
				"lode search --mode b": "bm25", "lode search --lang go,rus": "go,rust", "lode -C inn": "inner",
			} {
				cmd := exec.Command(shell, append(slices.Clip(args), line)...)
				cmd.Dir, cmd.Env = dir, append(agentEnv(t, dir), "PATH="+os.Getenv("PATH"), "HOME="+dir)
				if out, err := cmd.Output(); err != nil || !strings.HasPrefix(strings.ReplaceAll(string(out), `\`, ""), want) {
					t.Errorf("%q is completed with %q (%v), want %q", line, out, err, want)
				}
			}
		})
	}
}
