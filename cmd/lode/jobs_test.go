package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/projecttest"
	pt "github.com/lode/lode/internal/testkit/ptytest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// devServer is a program for jobs to run. While it lives it locks port.log, which holds its port.
// It greets each client with the file a, and exits with 3 once that is gone.
func devServer() {
	lock := flock.New("port.log")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || lock.Lock() != nil || os.WriteFile("port.log", fmt.Append(nil, server.Addr().(*net.TCPAddr).Port), 0o644) != nil {
		os.Exit(1)
	}
	fmt.Println("ready <b>now</b>")
	for visit := 1; ; visit++ {
		client, _ := server.Accept()
		greeting, err := os.ReadFile("a")
		if err != nil {
			fmt.Println("a is gone")
			lock.Close() // until here, this keeps the lock from being collected
			os.Exit(3)
		}
		fmt.Println("visit", visit)
		_, _ = client.Write(greeting)
		client.Close()
	}
}

const visitServer = `cat < /dev/tcp/127.0.0.1/$(cat port.log)`

func serverLives(dir string) bool {
	lock := flock.New(filepath.Join(dir, "port.log"))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return !free
}

func jobReply(command string) modeltest.Reply {
	arguments, _ := json.Marshal(jsonBody{"command": command, "background": true})
	return modeltest.Use("bash", string(arguments))
}

// scripted runs a task, and gives the last message of each request after the first.
func (d *sharedRepo) scripted(code int, flags []string, replies ...modeltest.Reply) (heard []string) {
	d.Helper()
	server := modeltest.Serve(d.Cleanup, append(replies, modeltest.Say("Done."))...)
	d.exits(code, d.lode(append([]string{"run", "--yes", "--sandbox", d.sandbox, "--base-url", server.URL, "work"}, flags...)...))
	for _, request := range server.Requests()[1:] {
		heard = append(heard, request.Last())
	}
	return heard
}

func (d *sharedRepo) heard(heard []string, patterns ...string) {
	d.Helper()
	if len(heard) != len(patterns) {
		d.Fatalf("the model heard %q", heard)
	}
	for i, pattern := range patterns {
		d.matches(heard[i], pattern)
	}
}

var noTests = []string{"--no-test"}

func TestAJobServesLaterCommandsAndTheTests(t *testing.T) {
	t.Parallel()
	inEachSharedRepo(t, func(d *sharedRepo) {
		heard := d.scripted(0, []string{"--test-command", visitServer + " | grep served"},
			jobReply("devserver &"), bashReply("echo served > a; "+visitServer), modeltest.Use("job", `{"id":1}`, "job", `{"id":1}`), modeltest.Use("job", `{}`))
		d.heard(heard, `\A(ready) <b>now</b>\n\[Job 1: running on port \d+\]`, `\Aserved\n\[exit 0\]`, `\A\[No new output.\]`, `^Job 1 \(devserver &\): running`)
		if serverLives(d.dir) {
			d.Error("the job has outlived lode")
		}
	}, "bubblewrap", "namespaces", "none")
}

func TestTheModelWaitsForAJobStopsOneAndHearsOfADeath(t *testing.T) {
	t.Parallel()
	d := newSharedRepo(t, "none")
	testenv.Write(t, d.dir, map[string]string{".env": "DB_PASSWORD=walrus-Kq83-hx71\n"})
	wait := modeltest.Use("job", `{"id":1,"wait":1}`)
	heard := d.scripted(0, noTests,
		modeltest.Use("bash", `{"command":"sleep 60","timeout":1}`), modeltest.Use("bash", `{"command":"true","timeout":120000}`),
		jobReply("devserver"), wait, wait, wait, wait, modeltest.Use("job", `{"id":7}`),
		jobReply("cut -d= -f2 .env; exit 4"), modeltest.Use("bash", `{"command":"printf 'one\\nhalf'; sleep 60","background":true}`),
		modeltest.Use("job", `{"id":3,"stop":true}`),
		bashReply("mv a c; "+visitServer+"; sleep 1; mv c a"))
	const quiet = `\A\[No new output.\]\n\[Job 1: running on port \d+\]\z`
	d.heard(heard, "Timed out after 1s", "timeout is in seconds", "ready", quiet, quiet, quiet, quiet, "you have no job 7. Job 1",
		`\A\[redacted:\w+\]\n\[Job 2: exit 4\]\z`, `\Aone\n\[Job 3: running\]`, `\Ahalf\n\[Job 3: stopped\]`, `has ended.*\na is gone\n\[Job 1: exit 3\]\z`)

	server := modeltest.Serve(t.Cleanup, modeltest.Say("Yes."), modeltest.Say("Yes."))
	for range 2 {
		d.output("run", "--continue", "--yes", "--sandbox", "none", "--base-url", server.URL, "still there?")
	}
	for _, request := range server.Requests() {
		if n := strings.Count(string(request.Body), "before this session was resumed have ended"); n != 1 {
			t.Errorf("a resumed session tells of its jobs %d times", n)
		}
	}
}

func TestAJobEndsWhenLodeIsStoppedOrKilled(t *testing.T) {
	t.Parallel()
	inEachSharedRepo(t, func(d *sharedRepo) {
		for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGKILL} {
			last, _ := held(d.T, modeltest.Say("Done."))
			server := modeltest.Serve(d.Cleanup, jobReply("devserver"), last)
			cmd := d.lode("run", "--yes", "--sandbox", d.sandbox, "--base-url", server.URL, "work")
			if err := cmd.Start(); err != nil {
				d.Fatal(err)
			}
			d.await("the job runs", func() bool { return len(server.Requests()) == 2 && serverLives(d.dir) })
			_, _ = cmd.Process.Signal(signal), cmd.Wait()
			d.await("the job has ended", func() bool { return !serverLives(d.dir) })
		}
	}, "bubblewrap", "namespaces", "none")
}

func TestASubagentsJobEndsWithIt(t *testing.T) {
	t.Parallel()
	d, report, after := newSharedRepo(t, "none"), modeltest.Say("It runs."), modeltest.Use("job", `{}`)
	var during, afterwards bool
	report.Before, after.Before = func() { during = serverLives(d.dir) }, func() { afterwards = serverLives(d.dir) }
	heard := d.scripted(0, noTests, modeltest.Use("task", `{"kind":"general","prompt":"serve"}`), jobReply("devserver"), report, after)
	if d.matches(heard[len(heard)-1], "There are no jobs"); !during || afterwards {
		t.Errorf("it ran with the subagent: %v, and after it: %v", during, afterwards)
	}
}

func TestUndoTakesBackAJobsWritesAndNotTheUsers(t *testing.T) {
	t.Parallel()
	inEachSharedRepo(t, func(d *sharedRepo) {
		const job = `echo up; until [ -e "$TMPDIR/go" ]; do sleep 0.02; done
sed -i 's/^1$/job/' a; mkdir gen data; echo x > gen/new; echo x > data/db; rm b
for path in .git/config .mcp.json .git/hooks/pre-commit; do echo bad >> $path; done 2>&1 | grep -c Read-only; sleep 60`
		wait, last := modeltest.Use("job", `{"id":1,"wait":60}`), modeltest.Use("job", `{"id":1,"stop":true}`)
		wait.Before = func() {
			d.sh(`sed -i 's/^10$/before/' a; git config user.name me; echo {} > .mcp.json; mkdir .lode
git init -q inner; echo true > inner/.git/hooks/pre-push; : > "$TMPDIR/go"`)
		}
		last.Before = func() { d.sh(`sed -i 's/^20$/after/' a; echo mine > gen/mine`) }
		d.heard(d.scripted(0, noTests, jobReply(job), wait, last), "up", `\A3\n`, "Job 1: stopped")
		d.matches(d.output("diff"), `^\+job$`, "gen/new")
		d.output("undo")
		d.sh(`seq 30 | sed 's/^10$/before/; s/^20$/after/' | cmp - a; seq 30 | cmp - b; test ! -e gen/new
cat gen/mine data/db .mcp.json inner/.git/hooks/pre-push; test -d .lode; test "$(git config user.name)" = me`)
	}, "bubblewrap", "namespaces")
}

// The tests of the project as it was must not be answered by a server that runs the task's code.
func TestAJobDoesNotMakeANewFailureLookOld(t *testing.T) {
	t.Parallel()
	d := newSharedRepo(t, "namespaces")
	test := fmt.Sprintf(`if got=$(cat < /dev/tcp/127.0.0.1/$(cat %s/port)); then echo "FAIL: $got"; exit 1; fi`, d.temporary)
	heard := d.scripted(1, []string{"--test-command", test}, jobReply("devserver"), bashReply(`cp port.log "$TMPDIR/port"; echo broken > a`), modeltest.Say("Done."))
	d.heard(heard, "ready", "exit 0", "FAIL: broken")
}

func TestACommandThatCannotBeSavedForUndoLeavesTheTaskIncomplete(t *testing.T) {
	t.Parallel()
	d, home := newSharedRepo(t, "none"), t.TempDir()
	d.env = append(d.env, "LODE_HOME="+home)
	reply := bashReply("touch made")
	reply.Before = func() { testenv.Write(t, home, map[string]string{"undo": "in the way"}) }
	cmd := d.task(reply)
	cmd.Args = append(cmd.Args, "--json")
	d.exits(1, cmd, "nothing was done", `"status":"incomplete"`)
}

func TestJobsInTheTerminal(t *testing.T) {
	p := newChatProject(t, jobReply("devserver"), modeltest.Say("It is up."), jobReply("devserver"), modeltest.Say("Up again."))
	p.write("a", "hello")
	s := p.start("--yes", "--sandbox", sandboxtest.Kind())
	enter := func(text string, wanted ...string) {
		s.WaitFor(idlePrompt)
		s.Paste(text)
		s.Send(pt.Enter)
		s.WaitFor(wanted...)
	}
	enter("serve", "It is up.", "1 job")
	enter("/jobs ", "Background jobs", "running on port")
	enter("/jobs 1", "Job 1 (running")
	enter("/jobs stop 1", "Job 1 has ended: stopped by the user.")
	s.WaitGone("1 job")
	enter("again", "Up again.", "1 job")
	inOrder(t, p.model.Requests()[2].Last(), "[Job 1: stopped by the user]")
	enter("/new ")
	s.Until("the job has ended", func() bool { return !serverLives(p.dir) })
	s.WaitGone("1 job")
}

func TestAnApprovalSaysThatACommandIsAJob(t *testing.T) {
	p := newChatProject(t, jobReply("devserver"))
	s := p.start("--sandbox", sandboxtest.Kind())
	s.Send("serve", pt.Enter)
	s.WaitFor("This will keep running in the background. Run this command?")
}

func TestJobsInTheBrowser(t *testing.T) {
	p := newChatProject(t, jobReply("devserver"), modeltest.Say("It is up."))
	p.write("a", "hello")
	server := p.serve("--yes", "--sandbox", sandboxtest.Kind())
	page := browsertest.Open(t, server)
	page.Type("textarea", "serve")
	page.Press("Enter")
	page.WaitText("It is up.")
	page.Reload()
	page.ClickText(".step .note", "Job 1")
	page.ClickText(".status .jobs", "1 job")
	page.WaitText("running on port")
	page.Type("textarea", "/jobs 1")
	page.Press("Enter")
	page.WaitText("ready <b>now</b>")
	page.Shots("jobs")

	var list struct{ Chats []struct{ ID string } }
	server.Call("GET /chats", nil, &list)
	page.Expect("404")
	server.Call("DELETE /chats/"+list.Chats[0].ID, nil, nil)
	eventually(t, "the job to end with its chat", func() bool { return !serverLives(p.dir) })
}

func TestServedJobs(t *testing.T) {
	s := newServed(t)
	testenv.Write(t, s.project, map[string]string{"a": "hello\n"})
	s.start("--tools", "bash", "--sandbox", sandboxtest.Kind())
	s.gives("bash", `{"command": "devserver", "background": true}`, "ready", "Job 1: running")
	s.gives("bash", `{"command": "`+visitServer+`"}`, "hello")
	s.gives("job", `{"id": 1, "stop": true}`, "visit 1", "Job 1: stopped")
	eventually(t, "the job to end", func() bool { return !serverLives(s.project) })
}

func TestJobsInAnEditor(t *testing.T) {
	d := newDesk(t, jobReply("echo up; sleep 60"), modeltest.Say("It is up."))
	h := d.start()
	id := h.open(d.root).SessionId
	for _, text := range []string{"serve", "/jobs", "/jobs 1", "/jobs stop"} {
		h.say(id, text, ended)
	}
	inOrder(t, h.screen(id), "1  running  just now  echo up", "Job 1 (running)", "```\nup\n```", "stopped by the user")
}

func TestAJobsContainersGoWhenLodeIsKilled(t *testing.T) {
	projecttest.Podman(t)
	v := newVictim(t)
	v.env = append(v.env, "CONTAINERS_CONF="+os.Getenv("CONTAINERS_CONF"), "CONTAINERS_STORAGE_CONF="+os.Getenv("CONTAINERS_STORAGE_CONF"))
	last, _ := held(t, modeltest.Say("Done."))
	server := modeltest.Serve(t.Cleanup, jobReply("httpd -p 4100 -f & echo up"), bashReply("wget -qO- 127.0.0.1:4100/a"), last)
	cmd := v.lode("run", "--yes", "--sandbox", "podman", "--image", projecttest.Image, "--base-url", server.URL, "work")
	v.kill(cmd, func() bool { return len(server.Requests()) == 3 })
	inOrder(t, server.Requests()[2].Last(), "one\n[exit 0]")
	v.await("no container is left", func() bool {
		left, err := exec.Command("podman", "ps", "--all", "--quiet").Output()
		return err == nil && len(left) == 0
	})
}
