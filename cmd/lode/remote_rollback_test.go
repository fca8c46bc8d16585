package main

import (
	"path/filepath"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAnOldJobDoesNotRollAPublicationBack(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	shop := filepath.Join(c.dir, "shop")
	var ids []string
	// Each job has a clone of one commit, as in CI. Commits of one second cannot be told apart by their dates.
	for _, job := range []string{"first", "second", "third", "fourth"} {
		ids = append(ids, c.commit("shop", map[string]string{"app/[id]/page.go": "package shop // walrus " + job + "\n", "app/i/page.go": "// walrus\n"}))
		testenv.Git(t, c.dir, "clone", "--quiet", "--depth=1", "file://"+shop, job)
	}
	publish := func(exit int, folder string, more ...string) string {
		return c.lode(exit, folder, append([]string{"index", "--publish", c.remote, "--repo-name", "team/shop"}, more...)...)
	}
	publish(0, "first")
	publish(0, "fourth")
	for _, job := range []string{"first", "third"} {
		c.has(publish(1, job), "team/shop is published at "+ids[3][:7], "--force")
	}
	c.has(publish(1, "shop", "--commit", ids[1]), "which comes after commit "+ids[1][:7])
	publish(0, "fourth")
	found := c.lode(0, ".", "search", "--remote", c.remote, "--repo", "team/shop", "--glob", "app/[id]/*", "walrus")
	c.has(found, "team/shop@"+ids[3][:7]+":app/[id]/page.go", "!app/i/")

	c.has(publish(0, "first", "--force"), "Published team/shop at "+ids[0][:7])
	publish(0, "fourth")

	// History that was rewritten is no rollback.
	testenv.Git(t, shop, "reset", "--quiet", "--hard", ids[1])
	id := c.commit("shop", map[string]string{"other.go": "package shop\n"})
	c.has(publish(0, "shop"), "Published team/shop at "+id[:7])
}
