package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Ignored lists the untracked files below dir that git ignores, and in place of those in an ignored folder, that folder
// with a slash at its end.
func Ignored(ctx context.Context, dir string) ([]string, error) {
	listed, err := Output(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 }), err
}

// IgnoredFolders lists the folders below dir in which git will list no file,
// whatever is put there. They are relative to dir, with a slash at the end.
func IgnoredFolders(ctx context.Context, dir string) (folders []string, err error) {
	listed, err := Ignored(ctx, dir)
	if err != nil {
		return nil, err
	}
	// That also names a folder which merely has nothing but ignored files so far.
	// It is asked about without its slash, which a pattern such as folder/* would match.
	var candidates strings.Builder
	for _, name := range listed {
		if name, ok := strings.CutSuffix(name, "/"); ok && name != "." {
			candidates.WriteString("./" + name + "\x00")
		}
	}
	if candidates.Len() == 0 {
		return nil, nil
	}
	check := command(ctx, dir, "check-ignore", "-z", "--stdin")
	check.Stdin = strings.NewReader(candidates.String())
	confirmed, err := check.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	for name := range strings.FieldsFuncSeq(string(confirmed), func(r rune) bool { return r == 0 }) {
		folders = append(folders, strings.TrimPrefix(name, "./")+"/")
	}
	return folders, err
}

// ListingSources names the files, beside those of the work tree, that decide
// what git lists in dir. The paths are absolute, and some do not exist.
func ListingSources(ctx context.Context, dir string) ([]string, error) {
	home, globalConfig := os.Getenv("HOME"), os.Getenv("GIT_CONFIG_GLOBAL")
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	places, err := Output(ctx, dir, "rev-parse", "--show-toplevel",
		"--git-path", "index", "--git-path", "HEAD", "--git-path", "info/exclude", "--git-path", "config", "--git-path", "config.worktree")
	if err != nil {
		return nil, err
	}
	settings, err := Output(ctx, dir, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return nil, err
	}
	from := func(base, path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(home, rest)
		} else if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(base, path)
	}
	lines := strings.Split(strings.TrimSuffix(string(places), "\n"), "\n")
	if len(lines) != 6 {
		return nil, errors.New("git: the repository's path has a line break")
	}
	top, sources := lines[0], []string{"/etc/gitconfig", filepath.Join(home, ".gitconfig"), filepath.Join(configHome, "git/config"), filepath.Join(configHome, "git/ignore")}
	if globalConfig != "" {
		sources = append(sources, from(top, globalConfig))
	}
	for _, line := range lines[1:] {
		sources = append(sources, from(dir, line))
	}
	for fields := strings.Split(string(settings), "\x00"); len(fields) >= 2; fields = fields[2:] {
		origin, isFile := strings.CutPrefix(fields[0], "file:")
		if origin = from(top, origin); isFile {
			sources = append(sources, origin)
		}
		switch key, value, _ := strings.Cut(fields[1], "\n"); {
		case key == "core.excludesfile" && value != "":
			sources = append(sources, from(top, value))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			sources = append(sources, from(filepath.Dir(origin), value))
		}
	}
	return sources, nil
}
