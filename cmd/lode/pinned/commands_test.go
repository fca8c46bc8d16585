package pinned

import (
	"fmt"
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
