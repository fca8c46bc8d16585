package pinned

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestStored reads, through every client, the journals and plans that a release wrote in the other tests. To record
// a new archive and then its golden, run with -update twice: first for the test that writes it.
func TestStored(t *testing.T) {
	archives, _ := filepath.Glob(testdata + "/stored/*.txtar") // the pattern is valid
	if len(archives) == 0 {
		t.Fatal("there is no stored data")
	}
	for _, archive := range archives {
		name := strings.TrimSuffix(filepath.Base(archive), ".txtar")
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.unpack("stored/" + name + ".txtar")
			s.findIDs()
			s.keepTimes = true
			var sessions []string
			for i := range s.glob("home/sessions/*.jsonl") {
				sessions = append(sessions, fmt.Sprint("$SESSION", i+1))
			}

			readWithCommands(s, sessions)
			readWithWeb(s.serve(), sessions)
			e := s.edit()
			for _, session := range sessions {
				e.load(session)
			}
			e.quit()

			s.keepTimes = false
			for _, session := range sessions {
				s.model.will(say("Going on."))
				s.lode("run", "--yes", "--json", "--resume", session, "and then?")
			}
			s.compare("read/" + name)
		})
	}
}

var style = regexp.MustCompile(`(?s)<style>.*</style>`)

func readWithCommands(s *scene, sessions []string) {
	bothWays := func(args ...string) {
		s.lode(args...)
		s.lode(append(args, "--json")...)
	}
	bothWays("sessions", "list")
	bothWays("stats")
	for _, session := range sessions {
		bothWays("sessions", "show", session)
		bothWays("sessions", "tree", session)
		journal := s.expand("home/sessions/" + session)
		if subagents := s.glob(journal + ".subagents/*.jsonl"); subagents != nil {
			bothWays("sessions", "subagents", session)
			for i := range subagents {
				s.lode("sessions", "show", fmt.Sprint(session, ".", i+1), "--full")
			}
		}

		page, err := s.command(binary, "sessions", "export", s.expand(session), "--format", "html").Output()
		s.check(err)
		s.step("the HTML export of "+session, style.ReplaceAllStringFunc(string(page), hash))
		lines, err := s.command(binary, "sessions", "export", s.expand(session), "--format", "jsonl").Output()
		s.check(err)
		s.step("the JSONL export of "+session, fmt.Sprintln("it is the journal:", string(lines) == s.read(journal+".jsonl"),
			strings.Count(string(lines), "\n"), "lines, #"+hash(s.normalise(string(lines)))))
	}
	if s.glob("home/plans/*") != nil {
		bothWays("plan", "list")
		bothWays("plan", "show", "$PLAN1")
	}
}

func readWithWeb(w *web, sessions []string) {
	w.call("GET /sessions", "")
	if w.glob("home/plans/*") != nil {
		w.call("GET /plans/$PLAN1", "")
	}
	for _, session := range sessions {
		for _, branch := range field[[]any](w.call("GET /sessions/"+session, ""), "branches") {
			if last := fmt.Sprint(field[float64](branch, "last")); !field[bool](branch, "current") {
				w.call("GET /sessions/"+session+"/trace?at="+last, "")
				w.lode("sessions", "show", session, "--at", last)
			}
		}
		for _, view := range []string{"/trace", "/usage", "/context", "/requests/next", "/entries/2"} {
			w.call("GET /sessions/"+session+view, "")
		}
		readRequests(w, session)
		c := w.open(encode(object{"session": session}))
		w.keepTimes = false // what the chat says on opening has the present time
		c.addHistory()
		w.keepTimes = true
		c.close()
	}
}

// readRequests records the view of each request as a hash, and in full for the first with each cause of a rewrite.
func readRequests(w *web, session string) {
	var list strings.Builder
	seen := map[string]bool{}
	for line := range strings.Lines(w.read(w.expand("home/sessions/" + session + ".jsonl"))) {
		entry := decode(line)
		if field[object](entry, "reply") == nil {
			continue
		}
		route := fmt.Sprint("GET /sessions/", session, "/requests/", field[float64](entry, "id"))
		status, answer := w.fetch(route, "")
		view := decode(w.normalise(answer))
		change := field[string](view, "change", "kind") + " " + encode(field[any](view, "change", "causes"))
		fmt.Fprintln(&list, route, status, field[string](view, "wire", "check"), change, "#"+hash(encode(view)))
		if !seen[change] && strings.HasPrefix(change, "rewritten") {
			seen[change] = true
			w.call(route, "")
		}
	}
	w.step("the requests of "+session, list.String())
}
