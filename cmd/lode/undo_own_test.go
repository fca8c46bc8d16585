package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// sharedRepo is a repository in which a user works beside lode.
type sharedRepo struct {
	*victim
	sandbox string
}

const sharedSetup = `git init -q -b main; printf 'data/\n*.log\n' > .gitignore; seq 30 > a; seq 30 > b; git add -A; git commit -qm one
git checkout -qb other; echo other > b; echo new > only-other; git add -A; git commit -qm two; git checkout -q main`

// newSharedRepo takes bubblewrap, namespaces (lode's own) or none.
func newSharedRepo(t *testing.T, sandbox string) *sharedRepo {
	d := &sharedRepo{newVictim(t), "kernel"}
	d.env = append(d.env, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid")
	switch {
	case sandbox == "none":
		d.sandbox = sandbox
	case runtime.GOOS != "linux":
		t.Skip("only Linux can tell what a command writes")
	case sandboxtest.Kind() == "none":
		sandboxtest.Need(t)
	case sandbox == "bubblewrap":
		testenv.Need(t, "bubblewrap", exec.Command("bwrap", "--ro-bind", "/", "/", "true").Run())
	default:
		broken := t.TempDir()
		if err := os.Symlink("/bin/false", filepath.Join(broken, "bwrap")); err != nil {
			t.Fatal(err)
		}
		d.env = append(d.env, "PATH="+broken+":"+os.Getenv("PATH"))
	}
	d.sh(sharedSetup)
	return d
}

func inEachSharedRepo(t *testing.T, test func(*sharedRepo), sandboxes ...string) {
	for _, sandbox := range sandboxes {
		t.Run(sandbox, func(t *testing.T) { test(newSharedRepo(t, sandbox)) })
	}
}

func (d *sharedRepo) sh(script string) string {
	d.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = d.dir, d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func bashReply(command string) modeltest.Reply {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return modeltest.Use("bash", string(arguments))
}

func (d *sharedRepo) task(replies ...modeltest.Reply) *exec.Cmd {
	server := modeltest.Serve(d.Cleanup, append(replies, modeltest.Say("Done."))...)
	return d.lode("run", "--yes", "--sandbox", d.sandbox, "--test-command", "true", "--base-url", server.URL, "work")
}

// exits runs cmd, and checks its exit code and that its output matches each pattern, line by line.
func (d *sharedRepo) exits(code int, cmd *exec.Cmd, patterns ...string) string {
	d.Helper()
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		d.Fatalf("%q gave %v, want %d\n%s", cmd.Args, cmd.ProcessState, code, out)
	}
	d.matches(string(out), patterns...)
	return string(out)
}

func (d *sharedRepo) matches(out string, patterns ...string) {
	d.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(out) {
			d.Errorf("no %s in:\n%s", pattern, out)
		}
	}
}

// userPause, in a command, lets the user act. It writes only outside the project.
const userPause = `; : > "$TMPDIR/paused"; until [ -e "$TMPDIR/go" ]; do sleep 0.02; done; `

func (d *sharedRepo) paused() bool {
	_, err := os.Stat(filepath.Join(d.temporary, "paused"))
	return err == nil
}

// during runs a task of one command, calls meanwhile in its pause, and returns what lode printed.
func (d *sharedRepo) during(command string, meanwhile func()) string {
	d.Helper()
	var out strings.Builder
	task := d.task(bashReply(command))
	task.Stdout, task.Stderr = &out, &out
	if err := task.Start(); err != nil {
		d.Fatal(err)
	}
	d.await("the command pauses", d.paused)
	meanwhile()
	d.sh(`: > "$TMPDIR/go"`)
	if err := task.Wait(); err != nil {
		d.Fatalf("%v\n%s", err, &out)
	}
	return out.String()
}

func (d *sharedRepo) is(script, want string) {
	d.Helper()
	if got := d.sh(script); got != want {
		d.Errorf("%s gives:\n%s\nwant:\n%s", script, got, want)
	}
}

// filesAndGit describes the files and all that git knows.
const filesAndGit = `git for-each-ref; git rev-parse --symbolic-full-name HEAD; git rev-parse HEAD; git stash list --format='%H %gs'; git ls-files -s
git status --short; find . -name .git -prune -o -type f -exec cksum {} + | sort -k3`

func TestWhatTheUserSavesDuringACommandStays(t *testing.T) {
	inEachSharedRepo(t, func(d *sharedRepo) {
		d.sh("echo c > c; echo d > doomed")
		out := d.during("echo task >> a; echo task > made"+userPause+"sed -i s/^30$/task/ b", func() {
			d.sh("echo mine > c; echo mine > new; rm doomed; sed -i s/^1$/mine/ b; sleep 0.5; sed -i s/^1$/mine/ a; git tag mine")
		})
		d.matches(out, `^Changed: a \+1 -0\n +b \+1 -1\n +made \+1 -0 \(created\)\nTests:`)
		d.exits(0, d.lode("undo"))
		d.is("ls; cat c new; sed -n '1p;$p' a; sed -n '1p;$p' b; git tag", "a\nb\nc\nnew\nmine\nmine\nmine\n30\nmine\n30\nmine\n")
	}, "bubblewrap", "namespaces")
}

func TestTheUsersCheckoutStays(t *testing.T) {
	inEachSharedRepo(t, func(d *sharedRepo) {
		out := d.during("echo task >> a"+userPause, func() { d.sh("git checkout -q other") })
		d.matches(out, `^Changed: a \+1 -0\nTests:`)
		d.exits(0, d.lode("undo"))
		d.is("git status --short --branch; cat b only-other", "## other\nother\nnew\n")
	}, "bubblewrap", "namespaces", "none")
}

func TestAnotherRunsEditsStay(t *testing.T) {
	inEachSharedRepo(t, func(d *sharedRepo) {
		out := d.during("echo task >> a"+userPause, func() {
			d.exits(0, d.task(modeltest.Use("edit", `{"path":"b","old_text":"30","new_text":"theirs"}`)))
		})
		d.matches(out, `^Changed: a \+1 -0\nTests:`)
		d.exits(0, d.lode("undo", regexp.MustCompile(`\(session (\w+)\)`).FindStringSubmatch(out)[1]))
		d.is("tail -qn1 a b", "30\ntheirs\n")
	}, "bubblewrap", "none")
}

func TestWhatTheUserSavedBeforeAKillStays(t *testing.T) {
	d := newSharedRepo(t, "bubblewrap")
	d.kill(d.task(bashReply("echo task >> a; git branch -qD other"+userPause)), func() bool { return d.paused() && d.sh("echo mine > b") == "" })
	d.await("the task is known to be dead", func() bool { return d.lode("undo").Run() == nil })
	d.is("tail -qn1 a b; git branch", "30\nmine\n* main\n  other\n")
}

func TestSourcesThatTheTestsRewriteAreTheTasks(t *testing.T) {
	d := newSharedRepo(t, "bubblewrap")
	task := d.task(bashReply("echo task > made"))
	task.Args = append(task.Args, "--test-command", "echo formatted > made; rm b; echo ran > report")
	d.exits(0, task, `^Changed: b \+0 -30 \(deleted, by the tests\)\n +made \+1 -0 \(created\)\nTests:`)
	d.exits(0, d.lode("undo"), "^not restored: report")
	d.is("git status --short", "?? report\n")
}

func TestEveryWayOfWritingCounts(t *testing.T) {
	inEachSharedRepo(t, func(d *sharedRepo) {
		d.sh(`mkdir -p src/deep lib; for f in src/deep/x src/y lib/z t m h r e; do echo $f > $f; done; ln h h2; ln -s t to-t; ln -s lib to-lib
ln -s target dangling; ln -s "$PWD" "$TMPDIR/project"`)
		const describe = filesAndGit + "; find . -name .git -prune -o -printf '%p %m %l\n' | sort"
		before := d.sh(describe)
		d.exits(0, d.task(bashReply(`mv src moved; echo 1 >> moved/deep/x; echo 1 > to-t; (cd to-lib; echo 1 > z; echo 1 > ../up); echo 1 > dangling
chmod 700 m lib; echo 1 >> h; echo 1 > "$TMPDIR/project/b"; truncate -s 1 r; ln -s a sym; ln a hard; cp -a moved copy; rm e
for i in 1 2 3 4 5 6 7 8; do (echo $i >> a) & done; wait; exec 3> open; echo 1 >&3; sleep 0.2; echo 2 >&3`)))
		after := d.sh(describe)
		d.exits(0, d.lode("undo"))
		d.is(describe, before)
		d.exits(0, d.lode("redo"))
		d.is(describe, after)
	}, "bubblewrap", "namespaces")
}

func TestGitsChangesAreNamedAndTakenBack(t *testing.T) {
	for command, line := range map[string]string{
		"git branch -D other":                        `git branch other \(deleted, was \w{10}\)`,
		"git stash clear":                            `git stash \(deleted, from 2 to 0 entries\)`,
		"git stash drop stash@{1}":                   `git stash \(from 2 to 1 entries\)`,
		"git stash":                                  `git stash \(from 2 to 3 entries\)`,
		"git tag -d v1; git tag v2":                  `git tag v1 \(deleted, was \w+\)\n +git tag v2 \(created\)`,
		"echo t >> b; git commit -am task":           `git branch main \(from \w{10} to \w{10}\)`,
		"git reset --hard other":                     `git branch main \(from \w{10} to \w{10}\)`,
		"git checkout other; git branch -m main old": `git HEAD \(from main to other\)`,
		"git checkout --detach other":                `git HEAD \(from main to \w{10}\)`,
		"git reset":                                  `git index`,
	} {
		t.Run(command, func(t *testing.T) {
			testenv.Slow(t, "it runs git often")
			inEachSharedRepo(t, func(d *sharedRepo) {
				d.sh(`git tag -am one v1; git pack-refs --all; for i in 1 2; do echo $i >> a; git stash -q; done
echo staged >> a; git add a; echo unstaged >> a`)
				before := d.sh(filesAndGit)
				d.exits(0, d.task(bashReply(command)), "^(Changed:)? +"+line+"$")
				after := d.sh(filesAndGit)
				d.exits(0, d.lode("diff"), "^also changed: git ")
				d.exits(0, d.lode("undo"))
				d.is(filesAndGit, before)
				d.exits(0, d.lode("redo"))
				d.is(filesAndGit, after)
			}, "bubblewrap", "none")
		})
	}
}

func TestTheUsersLaterCommitsAndStashesStay(t *testing.T) {
	d := newSharedRepo(t, "none")
	d.sh("echo 1 >> a; git stash push -qm old")
	d.exits(0, d.task(bashReply("git stash clear; echo t >> b; git commit -am task")))
	d.sh("echo 2 >> a; git commit -qam mine; echo 3 >> a; git stash push -qm new")
	d.exits(1, d.lode("undo"), `^not restored: git branch main \(modified\): it has been changed since$`)
	d.is("git log --format=%s; git stash list; git status --short", "mine\ntask\none\nstash@{0}: On main: new\nstash@{1}: On main: old\n M b\n")
}

func TestAFolderHasOneLine(t *testing.T) {
	for _, files := range []string{"3", "700"} { // the second is more than a survey looks at
		t.Run(files, func(t *testing.T) {
			inEachSharedRepo(t, func(d *sharedRepo) {
				d.sh("mkdir -p data/sub docs; for i in $(seq " + files + "); do echo $i > data/$i; done; touch -t 200001010000 data/sub/old docs/1 docs/2")
				const describe = filesAndGit + "; find data -mtime +9"
				before := d.sh(describe)
				d.exits(0, d.task(bashReply("rm -rf data docs; mkdir empty")), `^Changed: data/ \(deleted\)\n +docs/ \(deleted, 2 files\)\n +empty/ \(created\)\nTests:`)
				if d.sandbox == "none" {
					d.exits(1, d.lode("undo"), `\A(.*\n){4,6}not restored: data/ \(\w+\): it is ignored\nUndid`)
					return
				}
				d.exits(0, d.lode("undo"), `\Arestored data/\nrestored docs/\n`)
				d.is(describe, before)
				d.exits(0, d.task(bashReply("echo overwritten > data/2; rm data/sub/old")), `^Changed: data/\nTests:`)
				d.exits(0, d.lode("undo"))
				d.is(describe, before)
			}, "bubblewrap", "none")
		})
	}
}

func TestWhatCannotComeBackFailsTheUndo(t *testing.T) {
	d := newSharedRepo(t, "bubblewrap")
	d.sh("mkdir -p data node_modules/x; truncate -s 40M data/big; echo x > node_modules/x/y")
	d.exits(0, d.task(bashReply("rm -r data node_modules")), `^Changed: data/ \(deleted\)\n +node_modules/ \(deleted\)$`)
	d.exits(1, d.lode("undo"), `^not restored: data/big \(deleted\): it is larger than`, `^not restored: node_modules/ \(deleted\)`)
}

func TestRedoMergesWithLaterChanges(t *testing.T) {
	d := newSharedRepo(t, "none")
	d.exits(1, d.lode("redo"), "no task's changes are on record as undone")
	d.sh(`printf '\0old' > bin`)
	d.during(`echo task >> a; printf '\0task' > bin`+userPause, func() { d.sh("echo first >> b") })
	d.exits(0, d.lode("undo"), `^To bring it back: lode redo \w+\.\d+$`)
	d.sh("sed -i s/^1$/later/ a")
	d.exits(0, d.lode("redo"), "^merged   a$", "^restored b$")
	d.is("sed -n '1p;$p' a; tail -n1 b", "later\ntask\nfirst\n")
	d.exits(1, d.lode("redo"))

	d.exits(0, d.lode("undo"))
	d.sh(`echo second >> b; printf '\0mine' > bin`)
	d.exits(1, d.lode("redo"), "^not merged: b .*conflict markers$", "^not merged: bin .*is in bin.redo$")
	d.is("tail -n1 a; tail -n6 b; cat bin bin.redo", "task\n30\n<<<<<<< yours\nsecond\n=======\nfirst\n>>>>>>> redone\n\x00mine\x00task")
}

func TestRedoKeepsAFolderThatAFileHasReplaced(t *testing.T) {
	d := newSharedRepo(t, "none")
	d.exits(0, d.task(bashReply("mkdir new; echo 1 > new/1; echo 2 > new/2")))
	d.exits(0, d.lode("undo"))
	d.sh("echo mine > new")
	d.exits(1, d.lode("redo"))
	d.is("cat new new.redo/*", "mine\n1\n2\n")
}

func TestTheModelIsToldOfARedo(t *testing.T) {
	d := newSharedRepo(t, "none")
	d.exits(0, d.task(bashReply("echo task >> a")))
	for _, step := range [][2]string{{"undo", "They are gone from: a."}, {"redo", "They are again in: a."}} {
		d.exits(0, d.lode(step[0]))
		server := modeltest.Serve(t.Cleanup, modeltest.Say("Seen."))
		d.exits(0, d.lode("run", "--continue", "--yes", "--base-url", server.URL, "go on"))
		if told := string(server.Requests()[0].Body); !strings.Contains(told, step[1]) {
			t.Errorf("after %s, the model was told %s", step[0], told)
		}
	}
}

// The disk is a real one of 2 MB, in a mount namespace, and the command fills it after it has changed a file.
func TestAFullDiskHidesNoChange(t *testing.T) {
	for name, mounted := range map[string]string{"undo's records": "$LODE_HOME/undo", "the journal too": "$LODE_HOME"} {
		t.Run(name, func(t *testing.T) {
			d := newSharedRepo(t, "none")
			testenv.Need(t, "a tmpfs in a user namespace", exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run())
			server := modeltest.Serve(t.Cleanup,
				bashReply(`seq 5000 >> a; for i in $(seq 40); do echo > new$i; done; cat /dev/zero > "$LODE_HOME/undo/filler"; true`), modeltest.Say("Done."))
			cmd := exec.Command("unshare", "-rm", "sh", "-c", `mkdir -p "`+mounted+`"; mount -t tmpfs -o size=2m none "`+mounted+`" || exit
lode run --yes --sandbox none --test-command false --max-iterations 1 --base-url `+server.URL+` work; echo "run $?"
lode undo; echo "undo on a full disk $?"; rm "$LODE_HOME/undo/filler"; lode undo`)
			cmd.Dir, cmd.Env = d.dir, d.env
			out := d.exits(0, cmd, `^Changed: a \+5,000 -0$`, "^run 1$", "no space left on device\nundo on a full disk 1$")
			if mounted != "$LODE_HOME" {
				d.matches(out, `^Tests: +fail`)
			}
			d.is("git status --short", "")
		})
	}
}

func TestAnEditTooLargeToCopyIsTestedAndUndone(t *testing.T) {
	d := newSharedRepo(t, "bubblewrap")
	task := d.task(bashReply("ulimit -Sf unlimited; seq 400000 >> a"))
	task.Args = append(task.Args, "--test-command", "echo ran > report; rm report")
	limited := exec.Command("sh", append([]string{"-c", `ulimit -Sf 2000; exec "$@"`, "sh"}, task.Args...)...)
	limited.Dir, limited.Env = task.Dir, task.Env
	d.exits(0, limited, `^Changed: a \+400,000 -0$`, `^Tests: +passed`)
	d.exits(0, d.lode("undo"), "^restored a$")
	d.is("git status --short", "")
}
