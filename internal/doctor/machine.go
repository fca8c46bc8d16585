package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/ml/hub"
	"github.com/lode/lode/internal/report/audit"
	"github.com/lode/lode/tools/sandbox"
)

// checkGit checks that git is installed, and can read the repository that holds dir, an absolute path.
func checkGit(ctx context.Context, dir string) Finding {
	if _, err := exec.LookPath("git"); err != nil {
		return warn("git is not installed, so lode lists files by itself and cannot read history", "install git")
	}
	out, err := git.Output(ctx, "/", "version")
	if err != nil {
		return fail(err.Error(), "mend git's settings or install it again, until `git version` works")
	}
	version, top := strings.TrimSpace(string(out)), git.Top(dir)
	if top == "" {
		return pass("%s; this folder is in no repository", version)
	}
	if _, err := git.Output(ctx, dir, "ls-files", "--", ".gitignore"); err != nil {
		fix := "run `git status` in " + top + ", and do as it says"
		if strings.Contains(err.Error(), "dubious ownership") {
			fix = "if you trust its owner, add " + top + " to safe.directory in git's global settings"
		}
		return fail(err.Error(), fix)
	}
	return pass("%s; the repository is %s", version, top)
}

// lowSpace is less than an index of a large project takes, in bytes.
const lowSpace = 100 << 20

// checkFolder asks the kernel whether dir, which is for purpose, could be written or
// made. other says how to choose another.
func checkFolder(purpose, dir, other string) Finding {
	at, state := dir, "is writable"
	info, err := os.Stat(at)
	for (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)) && at != filepath.Dir(at) {
		if _, err := os.Lstat(at); err == nil {
			return fail(fmt.Sprintf("%s: %s is a link to nothing", purpose, at), "mend the link, or "+other)
		}
		at, state = filepath.Dir(at), "can be made"
		info, err = os.Stat(at)
	}
	if err == nil && !info.IsDir() {
		return fail(fmt.Sprintf("%s: %s is not a folder", purpose, at), "move it away, or "+other)
	}
	if err := unix.Access(at, unix.W_OK|unix.X_OK); err != nil {
		return fail(fmt.Sprintf("%s: cannot write in %s: %v", purpose, at, err), "give yourself the right to, or "+other)
	}
	var disk unix.Statfs_t
	if unix.Statfs(at, &disk) == nil && disk.Blocks > 0 {
		if free := disk.Bavail * uint64(disk.Bsize); free < lowSpace {
			return warn(fmt.Sprintf("%s: only %d MB are free in %s", purpose, free>>20, at), "free some space, or "+other)
		}
	}
	return pass("%s: %s %s", purpose, dir, state)
}

// checkSandbox runs no command in the project, as guarding one makes folders there.
func (x examination) checkSandbox(ctx context.Context) []Finding {
	choice := app.NewSandbox(x.settings.Values)
	switch err := choice.Check(); {
	case err != nil:
		return found(fail(err.Error(), "correct sandbox or image; `lode config` shows where they are set"))
	case choice.Kind == "none":
		return found(warn("turned off, so commands run with all your rights", "set sandbox to kernel, docker or podman"))
	case choice.Image != "":
		if _, err := sandbox.Container(ctx, choice.Kind, choice.Image, sandbox.Policy{}); err != nil {
			return found(fail(err.Error(), "install and start "+choice.Kind+" and pull the image, or set sandbox to kernel"))
		}
		return found(pass("%s has the image %s", choice.Kind, choice.Image))
	}
	box, err := sandbox.Kernel(ctx, sandbox.Policy{})
	if err != nil {
		return found(warn(err.Error()+"; so --yes runs no command and no tests", sandboxRemedy()))
	}
	works := "commands are confined by " + sandbox.NameOf(box)
	if names := choice.Withheld(nil); names != nil {
		works += ", and do not get " + strings.Join(names, ", ") + " unless sandbox_env names them"
	}
	return found(pass("%s", works))
}

// appArmorRemedy loads the profile that lets bubblewrap make user namespaces, but gives their capabilities to no child.
const appArmorRemedy = "install bubblewrap. Where AppArmor restricts user namespaces, as on Ubuntu 24.04, run: " +
	"sudo apt install bubblewrap apparmor-profiles && " +
	"sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
	"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"

func sandboxRemedy() string {
	const container = "set sandbox to docker or podman"
	if runtime.GOOS != "linux" {
		return container
	}
	return container + ", or " + appArmorRemedy
}

func (x examination) checkFolders(context.Context) (findings []Finding) {
	check := func(purpose, variable, dir string, err error) {
		if err != nil {
			findings = append(findings, fail(purpose+": "+err.Error(), "set "+variable))
		} else {
			findings = append(findings, checkFolder(purpose, dir, "set "+variable+" to another folder"))
		}
	}
	home, err := config.Home()
	check("data", "LODE_HOME", home, err)
	if err == nil {
		findings = append(findings, x.checkHome(home)...)
	}
	indexes, err := index.DefaultDir()
	check("indexes", "LODE_INDEX_DIR", indexes, err)
	if !app.IsFolder(os.TempDir()) {
		check("temporary files", "TMPDIR", "", errors.New("there is no folder "+os.TempDir()))
	} else {
		check("temporary files", "TMPDIR", os.TempDir(), nil)
	}
	models, err := hub.Model{}.Dir()
	needed := len(findings)
	check("models", "LODE_MODEL_DIR", models, err)
	findings = append(findings, checkFolder("project", x.dir, "work on a copy if lode is to edit it"))
	// Models that are there can be read, and a project can be searched and asked about.
	for i := needed; i < len(findings); i++ {
		if findings[i].Status == Failure {
			findings[i].Status = Warning
		}
	}
	return findings
}

// checkHome reports only what is wrong inside the user's folder.
func (x examination) checkHome(home string) (findings []Finding) {
	for _, name := range []string{"sessions", "undo", "plans", "memory"} {
		if _, err := os.Lstat(filepath.Join(home, name)); err == nil {
			if f := checkFolder(name, filepath.Join(home, name), "set LODE_HOME to another folder"); f.Status == Failure {
				findings = append(findings, f)
			}
		}
	}
	if err := audit.Check(home); err != nil && x.settings.Audit {
		findings = append(findings, warn("audit log: "+err.Error(), "move it away, or set audit to false"))
	}
	return findings
}
