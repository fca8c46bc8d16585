package permission_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/permission"
)

// No command in this file is ever run.

func project(t *testing.T) string {
	t.Setenv("CDPATH", "")
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, top, map[string]string{
		"outside.txt": "x", "p/a.txt": "a", "p/.env": "TOKEN=1", "p/src/b.go": "b", "p/src/c d.go": "c", "p/.git/config": "", "p/odd/-o": "", "p/-o": "", "p/bare/HEAD": "",
		"p/conf/notes": "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("A", 64) + "\n",
	})
	for link, target := range map[string]string{"p/alias": ".env", "p/up": top, "p/conf/far": top} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(top, "p")
}

func TestCommandsThatOnlyRead(t *testing.T) {
	root := project(t)
	for _, line := range []string{
		"ls", "ls -la src .env", "pwd; ls\nls src", "cat a.txt | head -n 5 | wc -l", "cat 'src/c d.go' src/c\\ d.go", "cat src/*.go", "cat " + root + "/a.txt",
		"cd src && cat b.go", "cat missing 2>/dev/null || echo none", "wc -l <a.txt 2>&1", "sed -n '1,20p' a.txt", "sort -u a.txt | uniq -c",
		"grep -rn /api/ src", "grep -n 'a.*b' a.txt", "rg -n needle src", "find . -name '*.go' -type f -mtime -2", "echo 'rm x; $(y)' # > f",
		"git status --short", "git diff HEAD~1 -- src", "git --no-pager log --oneline -5 main..HEAD", "git show HEAD:a.txt", "git blame -L 1,5 a.txt",
		"git -C src log HEAD@{1}", "git branch -a", "git log --format='%h %s' | grep fix",
	} {
		if !permission.ReadOnly(root, line) {
			t.Errorf("asks: %s", line)
		}
	}
}

func TestUnsureMeansAsk(t *testing.T) {
	root := project(t)
	for _, line := range []string{
		"ls; rm x", "echo a > f", "echo a >> f", "ls >& f", "env rm x", "echo $(rm x)", "echo `rm x`", "echo \"$(rm x)\"", "ls\nrm x", "ls && rm x", "ls | sh", "(rm x)",
		"cat <(rm x)", "ls &", "PATH=. ls", "./ls", "ls() { rm x; }; ls", "echo $KEY", "cat <<E\n$(rm x)\nE", "ls 'open", "ls #\rrm x", "make", "l? x",
		"find . -delete", "find . -exec rm {} +", "find . -fprint f", "sort -o f a.txt", "sort --out=f a.txt", "cd odd && sort *", "sort *", "uniq a.txt f", "tail -f a.txt",
		"sed -i s/a/b/ a.txt", "sed -n '1w f' a.txt", "sed -n 1p -i a.txt", "rg --pre sh x src", "tree -o f",
		"git commit", "git branch new", "git stash", "git -c core.pager=x log", "git diff --output=f", "git log --outp f", "git diff --ext-diff", "git -C bare status", "git -C .. status",
		// Secrets.
		"cat .env", "cat alias", "cat .e*", "cat .{env,x}", "cat $'.env'", "cat .en[v]", "cat <.env", "cat conf/notes", "cd conf; cat notes", "cat .git/config",
		"grep -r TOKEN", "grep -r TOKEN .", "grep -r src", "grep -r sr*", "grep -r -m 1 src", "grep -r KEY conf", "grep -e TOKEN .env", "diff src conf", "git show HEAD:.env", "git log -p -- old/.env",
		// Outside the project.
		"cat ../outside.txt", "cat up/outside.txt", "cat up/../x /etc/passwd", "cat ../*.txt", "cat conf/*/outside.txt", "ls /", "ls ~", "cat ~/x", "cd; ls", "cd up && ls", "find / -name x",
		"grep -R x conf", "grep -f/etc/passwd a.txt", "grep x /etc/passwd", "git diff a.txt ../outside.txt",
		strings.Repeat("(", 100_000),
	} {
		if permission.ReadOnly(root, line) {
			t.Errorf("does not ask: %.60q", line)
		}
	}
}

func TestDestructiveCommands(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	const root = "/home/u/code/p"
	for _, line := range []string{
		"rm -rf /", "rm -fr /*", "rm -r -f ~", "rm -rf ~/", `rm -rf "$HOME"`, "rm -rf ${HOME}/*", "/bin/rm --recursive /usr/", `\rm -rf .`, "rm -rf *", "rm -rf ..", "rm -rf .git", "rm -rf $PWD",
		"ls; sudo -u root rm -rf /etc", "env A=1 timeout 5 rm -rf /", "bash -lc 'rm -rf ~'", "eval rm -rf /", "echo $(rm -rf /)", "cd / && rm -rf *", "cd && rm -rf .", "(cd build); rm -rf *", "rm -rf /\n'", "ls\nls\nrm -rf ~\n)", "if true; then\nrm -rf ~\nfi\necho 'open",
		"chmod -R 777 /", "chown -R x ~", "mkfs.ext4 /dev/sda1", "dd if=/dev/zero of=/dev/nvme0n1", "echo x > /dev/sda", "sudo reboot", ":(){ :|:& };:",
		"git push --force", "git -C . push -f origin main", "git push origin +main",
	} {
		if permission.Destructive(root, line) == "" {
			t.Errorf("not refused: %s", line)
		}
	}
	for _, line := range []string{
		"rm -rf build", "rm -rf ./node_modules /tmp/x ~/code/p/out", "rm -rf *.o", "cd build && rm -rf *", `cd "$OUT" && rm -rf *`, "rm -rf $OUT", "rm .git/index.lock", "echo rm -rf /", "grep 'rm -rf /' f",
		"cat <<E\nrm -rf /\nE", "chmod -R u+w .", "dd if=/dev/zero of=disk.img", "mkfs.ext4 disk.img", "command -v reboot", "./reboot.sh", "git push", "git push --force-with-lease", "git commit -m push", "",
	} {
		if harm := permission.Destructive(root, line); harm != "" {
			t.Errorf("%s: %s", line, harm)
		}
	}
}
