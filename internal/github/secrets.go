package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/git"
)

// maxScanned is how much of a file is searched for secrets. GitHub takes no larger file.
const maxScanned = 100 << 20

func (c *Client) isSecret(dir, name string) bool {
	path := filepath.Join(dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return files.IsSecret(name, nil)
	}
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxScanned))
	return err != nil || files.IsSecret(name, content) || c.holdsToken(content)
}

// checkCommits refuses a branch with nothing new, or with a secret in any commit that no remote has yet.
func (c *Client) checkCommits(ctx context.Context, dir, commit, base string) error {
	// A pattern, unlike a name, may match nothing. The brackets keep git from adding /* to it.
	if gitOutput(ctx, dir, "rev-list", "-1", commit, "--not", "--glob=refs/remote[s]/upstream/"+base, "--glob=refs/remote[s]/origin/"+base) == "" {
		return fmt.Errorf("the branch has no commit that %s lacks: commit the work first", base)
	}
	log := func(args ...string) ([]byte, error) {
		return git.Output(ctx, dir, append([]string{"log", commit, "--not", "--remotes", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-relative", "--no-renames", "--diff-merges=combined"}, args...)...)
	}
	names, err := log("--format=", "--name-only", "-z", "--diff-filter=d")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name != "" && files.IsSecret(name, nil) {
			return fmt.Errorf("nothing was pushed: %s may hold secrets, so take it out of the branch's commits", name)
		}
	}
	patch, err := log("--format=%B", "--patch", "--unified=0", "--text")
	if err == nil && (c.holdsToken(patch) || !bytes.Equal(files.HideKeys(bytes.Clone(patch)), patch)) {
		return errors.New("nothing was pushed: the branch's commits hold a token or a private key, so take that out of them")
	}
	return err
}

func (c *Client) holdsToken(content []byte) bool {
	return c.token != "" && bytes.Contains(content, []byte(c.token))
}
