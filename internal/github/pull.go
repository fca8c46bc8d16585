package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"
)

// maxForkWait is how long GitHub says that a fork may take.
const maxForkWait = 5 * time.Minute

// Pull is a pull request.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state"` // open, closed or merged
}

func pullOf(p *api.PullRequest) *Pull {
	pull := &Pull{p.GetNumber(), p.GetHTMLURL(), p.GetState()}
	if p.MergedAt != nil {
		pull.State = "merged"
	}
	return pull
}

// Route is the way by which the user's branch reaches a repository.
type Route struct {
	Repository
	Branch string
	Fork   bool // the branch goes to the user's fork, which need not exist yet
	User   User // empty for an app's token
}

// User is the owner of the token.
type User struct{ Login, Email string }

// Head is the branch as a pull request names it.
func (r Route) Head() string {
	if r.Fork {
		return r.User.Login + ":" + r.Branch
	}
	return r.Owner + ":" + r.Branch
}

// Route finds how branch can reach the repository. It changes nothing on the server.
func (c *Client) Route(ctx context.Context, to Repository, branch string) (Route, error) {
	route := Route{Repository: to, Branch: branch}
	switch err := c.NeedToken(); {
	case err != nil:
		return route, err
	case to.archived:
		return route, badInput("%s is archived, and takes no pull request", to.Name)
	case branch == to.DefaultBranch:
		return route, badInput("%s is the default branch of %s: a pull request needs a branch of its own", branch, to.Name)
	}
	user, err := call(ctx, c, "asking whose the token is", func() (*api.User, *api.Response, error) { return c.api.Users.Get(ctx, "") })
	if statusOf(err) == http.StatusForbidden { // an app, such as Actions, is no user and has no fork
		return route, nil
	} else if err != nil {
		return route, err
	}
	route.Fork = !to.writable && !strings.EqualFold(user.GetLogin(), to.Owner)
	route.User = User{user.GetLogin(), fmt.Sprintf("%d+%s@users.noreply.%s", user.GetID(), user.GetLogin(), c.server.web.Hostname())}
	return route, nil
}

// FindPull gives the branch's open pull request, or else its latest, or nil.
func (c *Client) FindPull(ctx context.Context, route Route) (*Pull, error) {
	heads := []string{route.Head()}
	if !route.Fork && route.User.Login != "" && route.User.Login != route.Owner { // they may have been given access since
		heads = append(heads, route.User.Login+":"+route.Branch)
	}
	var all []*api.PullRequest
	for _, head := range heads {
		list, err := call(ctx, c, "looking for an earlier pull request", func() ([]*api.PullRequest, *api.Response, error) {
			options := &api.PullRequestListOptions{State: "all", Head: head, ListOptions: api.ListOptions{PerPage: 100}}
			return c.api.PullRequests.List(ctx, route.Owner, route.Repo, options)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, list...)
	}
	if len(all) == 0 {
		return nil, nil
	}
	return pullOf(all[max(0, slices.IndexFunc(all, func(p *api.PullRequest) bool { return p.GetState() == "open" }))]), nil
}

// Proposal is what a pull request is to be.
type Proposal struct {
	Title, Body string
	Base        string
	Draft       bool
	Commit      string
	// Replaces lists commits of lode's own that the branch may be at. A branch at any other is left alone.
	Replaces []string
}

// Publish pushes a commit of the repository in dir and opens its pull request, or finds the one that is open.
func (c *Client) Publish(ctx context.Context, dir string, route Route, p Proposal) (*Pull, error) {
	v, err := c.openScratch(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer v.close()
	target := route.Repository
	if route.Fork {
		if target, err = c.fork(ctx, v, route.Repository); err != nil {
			return nil, err
		}
	}
	if err := v.push(ctx, target, route.Branch, p); err != nil {
		return nil, err
	}
	request := api.CreatePullRequest{Title: &p.Title, Body: &p.Body, Head: route.Head(), Base: p.Base, Draft: &p.Draft}
	made, err := call(ctx, c, "opening the pull request", func() (*api.PullRequest, *api.Response, error) {
		return c.api.PullRequests.Create(ctx, route.Owner, route.Repo, request)
	})
	if err == nil {
		return pullOf(made), nil
	}
	// It may have been opened all the same: by a request whose answer was lost, or by another process.
	if pull, _ := c.FindPull(ctx, route); pull != nil && pull.State == "open" {
		return pull, nil
	}
	return nil, fmt.Errorf("%s is pushed to %s; %w", route.Branch, target.Name, err)
}

// fork gives the user's fork, whatever its name, once git can reach it.
func (c *Client) fork(ctx context.Context, v *scratchRepo, of Repository) (Repository, error) {
	made, err := call(ctx, c, "forking "+of.String(), func() (*api.Repository, *api.Response, error) {
		return c.api.Repositories.CreateFork(ctx, of.Owner, of.Repo, api.CreateForkRequest{})
	})
	if err != nil {
		return Repository{}, err
	}
	fork, err := c.repository(made)
	if err != nil {
		return fork, err
	}
	for waited, wait := time.Duration(0), time.Second; ; waited, wait = waited+wait, min(2*wait, 15*time.Second) {
		branches, err := v.remote(ctx, fork.CloneURL, "ls-remote", "--heads", "--", fork.CloneURL)
		switch {
		case branches != "":
			return fork, nil
		case waited >= maxForkWait && err != nil:
			return fork, fmt.Errorf("the fork %s cannot be reached after %s: %w", fork.Name, maxForkWait, err)
		case waited >= maxForkWait:
			return fork, fmt.Errorf("the fork %s is still empty after %s: try again later", fork.Name, maxForkWait)
		case waited == 0:
			c.notify("waiting for GitHub to make the fork " + fork.String())
		}
		if err := c.pause(ctx, wait); err != nil {
			return fork, err
		}
	}
}
