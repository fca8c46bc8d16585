package pinned

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scenarios use the command line. Each runs twice: with --json, and for its console output.
var scenarios = map[string]func(*scene){
	"task":      taskWithTestsAndMemory,
	"subagents": subagents,
	"plan":      planWithTwoMilestones,
	"compact":   smallWindow,
	"anthropic": anthropicFormat,
	"deferred":  deferredApprovals,
	"refusals":  refusals,
	"steering":  steeringAndAbort,
	"limits":    limits,
	"provider":  providerTrouble,
	"tests":     failingTests,
	"undo":      attachmentsAndUndo,
}

func TestCommands(t *testing.T) {
	for name, play := range scenarios {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			play(s)
			s.addAftermath()
			s.compare(name)
			s.keepStored(name)
		})
		t.Run(name+"-console", func(t *testing.T) {
			s := newScene(t)
			s.console = true
			play(s)
			s.compare("console/" + name)
		})
	}
}

func edit(path, from, to string) reply {
	return use("edit", encode(object{"path": path, "old_text": from, "new_text": to}))
}

func write(path, content string) reply {
	return use("write", encode(object{"path": path, "content": content}))
}

func read(path string) reply    { return use("read", encode(object{"path": path})) }
func bash(command string) reply { return use("bash", encode(object{"command": command})) }

func delegate(kind, prompt string) reply {
	return use("task", encode(object{"kind": kind, "prompt": prompt}))
}

// TestPrompts spells out the system prompts and tools that the other goldens give as hashes.
func TestPrompts(t *testing.T) {
	s := newScene(t)
	for _, command := range []string{"run", "ask", "plan"} {
		s.model.will()
		_ = s.command(binary, command, "--yes", "hello").Run() // it fails, as the model has no reply
		requests := s.model.takeRequests()
		if len(requests) != 1 {
			t.Fatalf("lode %s made %d requests", command, len(requests))
		}
		body := decode(requests[0])
		s.step("lode "+command, field[string](field[[]any](body, "messages")[0], "content")+"\n")
		for _, tool := range field[[]any](body, "tools") {
			s.add(field[string](tool, "function", "name"), encode(tool)+"\n")
		}
	}
	s.compare("prompts")
}

func taskWithTestsAndMemory(s *scene) {
	s.env = append(s.env, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true")
	s.lode("memory", "add", "--scope", "user", "Answer briefly")
	s.model.will(
		read("test.sh").thinking("The tests come first.").saying("I will read the tests."),
		use("search", `{"query":"welcome a customer"}`, "grep", `{"pattern":"shipping"}`, "find", `{"pattern":"*.sh"}`),
		edit("shipping.sh", "-gt 50", "-ge 5"),
		say("Shipping is free now."),
		edit("shipping.sh", "-ge 5", "-ge 50").saying("That was too low."),
		say("An order of **50** ships free: see `shipping.sh:3`."),
		say(`[{"quote": "Always count money in euros"}, {"quote": "Keep to POSIX shell"}]`),
	)
	s.task("run", "--yes", "--remember", "Always count money in euros. Make shipping free for an order of exactly 50.")

	s.model.will(bash("echo 'Free from 50.' > NOTES; cat NOTES"), bash("echo oops; exit 3"), say("It is noted."))
	s.task("run", "--yes", "--continue", "now note the money limit")

	s.lode("memory", "forget", "$FACT2")
	s.model.will(use("skill", `{"name":"code-review"}`), say("It looks right."))
	s.task("run", "--yes", "--continue", "review the shipping")

	s.model.will(write("no", "no"), say("It says Hello, at greet.sh:3."))
	s.task("ask", "how is a customer welcomed?")
}

func subagents(s *scene) {
	s.model.will(
		delegate("explore", "find the shipping rule"),
		read("shipping.sh").saying("Let me look."),
		say("It is at shipping.sh:3."),
		delegate("general", "make greet say Howdy"),
		edit("greet.sh", "Hello", "Howdy"),
		bash("touch greeted"),
		say("I changed greet.sh, and could not run a command."),
		delegate("poet", "rhyme"),
		use("task", `{"action":"list"}`),
		say("Both are done."),
	)
	s.task("run", "--permission", "accept-edits", "look at shipping, and greet like a cowboy")

	s.write("home/agents/scribe.md", "---\ndescription: writes files\ntools: Read, Write\nmaxTurns: 2\n---\nWrite in verse.\n")
	s.model.will(delegate("scribe", "write a poem"), write("poem", "Roses\n"), say("I may not write."), say("No poem."))
	s.task("run", "--continue", "--permission", "default", "--defer-approvals", "have a poem written")
	s.lode("sessions", "subagents", "$SESSION1")
}

const twoMilestones = "# Receipts\n" +
	"## Milestone 1: A receipt\nAcceptance:\n- receipt.txt has a total\nCheck: `grep -q Total receipt.txt`\n" +
	"## Milestone 2: A greeting\nAcceptance:\n- greet says Howdy\nCheck: `grep -q Howdy greet.sh`\n"

func planWithTwoMilestones(s *scene) {
	s.model.will(write("early", "x"), use("ask_user", `{"question":"Which format?","options":"HTML|text"}`))
	s.task("plan", "give the customer a receipt")
	s.model.will(say("I will think of something."), say(strings.Replace(twoMilestones, "Receipts", "Draft", 1)))
	s.task("plan", "answer", "$PLAN1", "2")
	s.model.will(say(twoMilestones))
	s.task("plan", "revise", "$PLAN1", "name it Receipts")

	s.model.will(
		write("receipt.txt", "Sum\n"), say("It is written."),
		edit("receipt.txt", "Sum", "Total"), say("It has a total now."),
		use("give_up", `{"reason":"I do not know the word"}`),
	)
	s.task("plan", "run", "$PLAN1", "--yes")
	s.model.will(edit("greet.sh", "Hello", "Howdy"), say("It says Howdy."))
	s.task("plan", "run", "$PLAN1", "--yes")
}

func smallWindow(s *scene) {
	s.model.summaries = []string{"Done: changed invented.go."}
	for i := range 12 {
		notes := fmt.Sprintf("Done: part %d.", i+1) + strings.Repeat(" I counted and pondered.", 38)
		s.model.summaries = append(s.model.summaries, notes)
	}
	var script []reply
	for i := range 7 {
		script = append(script, bash(fmt.Sprintf("seq %d000 %d300", i+1, i+1)))
	}
	s.model.will(append(script, read("lode:6"), write("count", "7\n"), say("I have counted."))...)
	s.task("run", "--yes", "--window", "6000", "count the shipping orders")

	// The model's own words cannot be snipped, so these need a summary.
	script = nil
	for i := range 14 {
		musing := strings.Repeat(fmt.Sprintf("I ponder order %d at length. ", i), 90)
		script = append(script, bash(fmt.Sprint("echo ", i)).saying(musing))
	}
	s.model.will(append(script, say("I have pondered."))...)
	s.task("run", "--yes", "--continue", "now ponder them")

	s.task("sessions", "compact", "$SESSION1", "greet next")
	tooLong := reply{status: 400, text: "This model's maximum context length is 4000 tokens"}
	s.model.will(read("lode:history"), bash("seq 500"), tooLong, say("Hello."))
	s.task("run", "--yes", "--continue", "greet the customer")
}

func anthropicFormat(s *scene) {
	s.model.will(
		use("read", `{"path":"greet.sh"}`, "read", `{"path":"test.sh"}`).thinking("Read both.").saying("I will look."),
		edit("greet.sh", "Hello", "Howdy"),
		say("It says Howdy.").thinking("That is all."),
	)
	s.task("run", "--yes", "-m", "marks:coder", "--thinking", "low", "greet like a cowboy")
	s.model.will(say("You are welcome."))
	s.task("run", "--yes", "--continue", "thanks")
	s.model.will(say("Still here."))
	s.task("run", "--yes", "--continue", "-m", "lab:coder", "and in the other format?")
}

func deferredApprovals(s *scene) {
	// A test command that lode detects needs approval, unlike one from the settings.
	s.write("home/config.toml", strings.Replace(s.read("home/config.toml"), "test_command", "# test_command", 1))
	s.write("project/Makefile", "test:\n\t@sh test.sh\n")
	s.model.will(
		use("edit", `{"path":"greet.sh","old_text":"Hello","new_text":"Howdy"}`, "bash", `{"command":"touch one"}`),
		bash("touch two"),
		say("It says Howdy."),
	)
	s.task("run", "--defer-approvals", "greet like a cowboy")
	s.lode("sessions", "show", "$SESSION1")
	s.write("project/greet.sh", strings.Replace(s.read("project/greet.sh"), "by name", "warmly", 1))
	for _, answer := range []string{"--approve", "--approve", "--deny=leave no files about", "--deny", "--approve"} {
		s.task("run", "--resume", "$SESSION1", answer)
	}
	s.task("run", "--resume", "$SESSION1", "--approve")

	s.model.will(write("later", "It waits.\n"))
	s.task("run", "--defer-approvals", "write a file later")
}

func refusals(s *scene) {
	s.write("project/.env", "COLOUR=blue\n")
	s.model.will(edit("greet.sh", "Hello", "Howdy"), bash("touch made"), bash("ls"), say("I may only read."))
	s.task("run", "--permission", "plan", "greet like a cowboy")
	s.model.will(edit("greet.sh", "Hello", "Howdy"), read(".env"), say("Nobody can approve it."))
	s.task("run", "--continue", "--permission", "default", "try again")
	s.model.will(
		bash("git push --force"), write(".git/config", "x"), write("../outside", "x"),
		use("fly", `{}`, "read", `{"path":`, "read", `{"path":"absent"}`), edit("greet.sh", "absent", "x"),
		say("None of that worked."),
	)
	s.task("run", "--continue", "--yes", "try other things")
	s.task("run", "--continue", "with no way to approve")
}

func steeringAndAbort(s *scene) {
	// Each command returns once the running task has dealt with it.
	meanwhile := func(r reply, commands ...[]string) reply {
		r.before = func() {
			session := strings.TrimSuffix(filepath.Base(s.glob("home/sessions/*.jsonl")[0]), ".jsonl")
			for _, command := range commands {
				args := append([]string{"sessions", command[0], session}, command[1:]...)
				out, err := s.command(binary, args...).CombinedOutput()
				if err != nil {
					s.Errorf("lode %v: %v\n%s", args, err, out)
				}
			}
		}
		return r
	}
	s.model.will(
		meanwhile(read("greet.sh"), []string{"follow-up", "then the shipping"}, []string{"steer", "be brief"}),
		say("It greets."),
		meanwhile(say("It ships."), []string{"steer", "too late to steer"}),
		say("Noted."),
	)
	s.task("run", "--yes", "explain the greeting")

	s.model.will(write("half", "done\n"), meanwhile(say("Never seen."), []string{"follow-up", "last"}, []string{"abort"}))
	s.task("run", "--yes", "--continue", "write a file")
	s.model.will(say("It is written."), say("That was the last."))
	s.task("run", "--yes", "--continue")
}

func limits(s *scene) {
	s.model.will(read("greet.sh"), write("made", "x\n"), say("Done at last."))
	s.task("run", "--yes", "--max-turns", "2", "look about")
	s.task("run", "--yes", "--continue", "--max-turns", "9")
	s.model.will(bash("echo 1"), bash("echo 2"), bash("echo 3"), bash("echo 4"))
	s.task("run", "--yes", "--continue", "--max-cost", "0.006", "spend money")
	s.task("run", "--yes", "--continue", "--max-cost", "1", "--max-tokens", "4000", "spend tokens")
	s.model.will(bash("ls"), bash("ls"), bash("ls"), bash("ls"))
	s.task("run", "--yes", "--continue", "--max-tokens", "100000", "repeat yourself")
	s.task("run", "--yes", "--continue", "--window", "4000", strings.Repeat("1, ", 4000))
}

func providerTrouble(s *scene) {
	busy := reply{status: 503, text: "overloaded"}
	s.model.will(busy, reply{status: 429, text: "slow down"}, read("greet.sh"), reply{status: 401, text: "bad key"})
	s.task("run", "--yes", "explain the greeting")
	s.model.will(reply{}, reply{text: "It gre", cutOff: true}, say("It greets."))
	s.task("run", "--yes", "--continue")
	s.model.will(reply{}, reply{}, reply{})
	s.task("run", "--yes", "--continue", "say nothing")
	s.model.will(busy, busy, busy, bash("ls"), say("The spare answers."))
	s.task("run", "--yes", "--continue", "--fallback", "lab:spare", "fall back")
}

func failingTests(s *scene) {
	s.model.will(
		edit("shipping.sh", "echo 5", "echo 6"), say("Raised."),
		edit("shipping.sh", "echo 6", "echo 7"), say("Again."),
	)
	s.task("run", "--yes", "--max-iterations", "2", "raise the price")
	s.model.will(write("NOTES", "x\n"), say("Noted."), say("It failed before."))
	s.task("run", "--yes", "--continue", "write a note")
	s.model.will(edit("shipping.sh", "echo 7", "echo 8"), say("Raised."), say("I will leave it."))
	s.task("run", "--yes", "--continue", "raise it again")
}

func attachmentsAndUndo(s *scene) {
	const pixel = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89" +
		"\x00\x00\x00\nIDATx\x9cc\x00\x01\x00\x00\x05\x00\x01\r\n-\xb4\x00\x00\x00\x00IEND\xaeB`\x82"
	s.write("project/shot.png", pixel)
	s.write("home/commands/again.md", "Once more, with $ARGUMENTS.\n")
	s.model.will(read("shot.png"), edit("greet.sh", "Hello", "Howdy"), bash("echo x > made"), say("It matches."))
	s.task("run", "--yes", "make @greet.sh and @shipping.sh:2-3 match @shot.png, unlike @absent/file.sh")
	s.lode("diff")
	s.task("undo")
	s.model.will(edit("greet.sh", "Hello", "Hi"), say("It says Hi."))
	s.task("run", "--yes", "--continue", "/again feeling")
	s.task("sessions", "branch", "$SESSION1", "2", "--restore-files")
	s.model.will(say("A new start."))
	s.task("run", "--yes", "--continue", "/debugging the greeting")
}

// TestParallelSubagents leaves out what depends on which of them is faster: the order of their events and requests,
// and the parent's journal.
func TestParallelSubagents(t *testing.T) {
	s := newScene(t)
	s.model.will(
		use("task", `{"prompt":"alpha: the shipping"}`, "task", `{"kind":"review","prompt":"beta: the greeting"}`),
		bash("echo gamma").answering("beta:"),
		read("AGENTS.md").answering("alpha:"),
		say("Shipping is fine.").answering("AGENTS.md (1 line"),
		say("The greeting is fine.").answering("gamma"),
		use("task", `{"prompt":"delta: the tests","background":true}`, "task", `{"action":"wait"}`).answering("greeting is fine"),
		say("The tests are fine.").answering("delta:"),
		say("All is fine.").answering("tests are fine"),
	)
	out, err := s.command(binary, "run", "--yes", "--json", "check it all").Output()
	s.check(err)
	s.findIDs()

	events := map[string]string{}
	for line := range strings.Lines(string(out)) {
		event := decode(line)
		subagent := field[string](event, "subagent")
		if field[string](event, "type") == "subagent" {
			subagent = field[string](event, "id")
		}
		events[subagent] += line
	}
	for _, subagent := range slices.Sorted(maps.Keys(events)) {
		s.addJSON("events of "+cmp.Or(subagent, "the parent"), events[subagent])
	}
	requests := s.model.takeRequests()
	task := func(body string) string { return encode(field[[]any](decode(body), "messages")[1]) }
	slices.SortStableFunc(requests, func(a, b string) int { return strings.Compare(task(a), task(b)) })
	s.add("requests", s.describeRequests(requests))
	for _, name := range s.glob("home/sessions/*.subagents/*.jsonl") {
		s.addStored(name, s.read(name))
	}
	s.compare("parallel")
	s.keepStored("parallel")
}
