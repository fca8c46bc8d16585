package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
)

// What the model is told is decoded again, as it could do itself.
func TestAnEncodedSecretIsMasked(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, map[string]string{".env": dotenv + "SMTP_PASSWORD=walrus/p@ss+9\nLAST=true\n"})
	const hexToText = `tr -dc 0-9a-f | sed 's/../\\x&/g' | xargs -0 printf %b`
	codes := [][2]string{
		{"base64 .env", "base64 -d"}, {"base64 -w 9 .env", "base64 -d"}, {"(echo; cat .env) | base64 -w0", "base64 -d"},
		{"base32 .env", "base32 -d"}, {"od -An -tx1 .env", hexToText}, {"fold -w 4 .env", "tr -d '\n'"},
		{"od -An -c .env", "tr -d ' \n'"}, {`od -An -tx1 .env | tr -d '\n' | tr ' ' %`, hexToText},
	}
	var script []modeltest.Reply
	for _, code := range codes {
		script = append(script, toolUse("bash", "command", code[0]))
	}
	requests := s.run([]string{"run", "--yes", "--no-test", "--sandbox", "none", "encode"}, append(script, modeltest.Say("Done."))...)
	for i, code := range codes {
		told := strings.TrimSuffix(requests[i+1].Last(), "[exit 0]")
		s.has(told, "[redacted:")
		decode := exec.Command("bash", "-c", code[1])
		decode.Stdin = strings.NewReader(maskPattern.ReplaceAllString(told, ""))
		decoded, _ := decode.Output() // it may stop where a mask was
		s.has(string(decoded), "DEBUG=true", "!walrus", "!tusk", "!7k2q9x", "!p@ss")
	}
}

func TestForgettingErasesPlansAndToolOutput(t *testing.T) {
	t.Parallel()
	const fact = `Always count "parcels" in dozens`
	s := newSecretive(t, map[string]string{"notes.txt": "first\n" + fact + "\n"})
	s.lode("memory", "add", "--always", fact)
	id := strings.Fields(s.lode("memory", "list"))[0]
	s.run([]string{"plan", "weigh"}, modeltest.Say("# Weigh\n"+fact+".\n## Milestone 1: "+fact+"\nAcceptance:\n- "+fact+"\nCheck: `true`\n"))
	plan := regexp.MustCompile(`\b[0-9a-f]{8}\b`).FindString(s.lode("plan", "list"))
	s.run([]string{"plan", "cancel", plan})

	s.run([]string{"run", "--yes", "--no-test", "--sandbox", "none", "look"}, toolUse("read", "path", "notes.txt"),
		toolUse("bash", "command", "seq 9000; cat notes.txt; seq 9000"),
		toolUse("task", "kind", "explore", "prompt", "Mind this:\n"+fact), modeltest.Say(fact+", yes."), modeltest.Say("Seen."))

	s.lode("memory", "forget", id)
	s.has(s.lode("plan", "show", plan), "Milestone 1: (forgotten)", "!dozens")
	journals, _ := filepath.Glob(filepath.Join(s.dir, "home/sessions/*.subagents/*"))
	plans, _ := filepath.Glob(filepath.Join(s.dir, "home/plans/*/*"))
	if len(journals) == 0 || len(plans) == 0 {
		t.Fatal("there is no subagent or plan")
	}
	sessions, _ := filepath.Glob(filepath.Join(s.dir, "home/sessions/*.jsonl"))
	for _, path := range append(append(journals, plans...), sessions...) {
		content, _ := os.ReadFile(path)
		s.has(string(content), "!dozens")
	}

	// The model has only asterisks of the file now, and must not write them back.
	resumed := s.run([]string{"run", "--yes", "--no-test", "--continue", "rewrite"},
		toolUse("write", "path", "notes.txt", "content", "second\n****\n"), modeltest.Say("Left."))
	s.has(resumed[1].Last(), "Nothing was written")
}
