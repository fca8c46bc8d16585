package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.serveGit)
	mux.HandleFunc("GET /api/v3/user", func(w http.ResponseWriter, r *http.Request) {
		if !signedIn(r) {
			Refuse(http.StatusUnauthorized, "Requires authentication")(w, r)
			return
		}
		reply(w, http.StatusOK, object{"login": Login, "id": 7})
	})
	for pattern, handle := range map[string]func(*Repo, *http.Request, http.Header) (int, any){
		"GET ": s.getRepo, "POST /forks": s.postFork,
		"GET /issues/{n}": s.getIssue, "GET /issues/{n}/comments": s.getComments,
		"GET /pulls": s.getPulls, "POST /pulls": s.postPull,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/v3/repos/{owner}/{repo}", 1), func(w http.ResponseWriter, r *http.Request) {
			switch repo := s.repos[strings.ToLower(r.PathValue("owner")+"/"+r.PathValue("repo"))]; {
			case !signedIn(r) && (r.Header.Get("Authorization") != "" || r.Method != http.MethodGet):
				Refuse(http.StatusUnauthorized, "Bad credentials")(w, r)
			case repo == nil || repo.Private && !signedIn(r), r.PathValue("n") != "" && issueOf(repo, r) == nil:
				Refuse(http.StatusNotFound, "Not Found")(w, r)
			default:
				status, body := handle(repo, r, w.Header())
				reply(w, status, body)
			}
		})
	}
	return mux
}

func signedIn(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+Token }

func issueOf(repo *Repo, r *http.Request) *Issue {
	n, _ := strconv.Atoi(r.PathValue("n")) // there is no issue 0
	return repo.Issues[n]
}

func state(closed bool) string {
	if closed {
		return "closed"
	}
	return "open"
}

func (s *Server) getRepo(repo *Repo, r *http.Request, _ http.Header) (int, any) {
	body := object{"full_name": repo.Name, "default_branch": DefaultBranch, "private": repo.Private, "clone_url": s.URL + "/" + repo.Name + ".git"}
	if signedIn(r) {
		body["permissions"] = object{"pull": true, "push": repo.Writable}
	}
	return http.StatusOK, body
}

func (s *Server) postFork(repo *Repo, r *http.Request, _ http.Header) (int, any) {
	if repo.fork == nil { // named as when the user has another repository of that name
		repo.fork = s.copy(repo.Dir, Login+"/"+path.Base(repo.Name)+"-1")
		repo.fork.missing = repo.ForkDelay
	}
	_, body := s.getRepo(repo.fork, r, nil)
	return http.StatusAccepted, body
}

func (s *Server) getIssue(repo *Repo, r *http.Request, _ http.Header) (int, any) {
	issue := issueOf(repo, r)
	body := object{
		"number": json.Number(r.PathValue("n")), "title": issue.Title, "body": nil, "state": state(issue.Closed), "comments": len(issue.Comments),
		"html_url": s.URL + "/" + repo.Name + "/issues/" + r.PathValue("n"), "repository_url": s.API + "/repos/" + repo.Name,
	}
	if issue.Body != "" {
		body["body"] = issue.Body
	}
	if issue.IsPull {
		body["pull_request"] = object{"html_url": s.URL + "/" + repo.Name + "/pull/" + r.PathValue("n")}
	}
	return http.StatusOK, body
}

func (s *Server) getComments(repo *Repo, r *http.Request, header http.Header) (int, any) {
	all := []object{}
	for _, c := range issueOf(repo, r).Comments {
		user := object{"login": c.Author, "type": "User"}
		if strings.HasSuffix(c.Author, "[bot]") {
			user["type"] = "Bot"
		}
		all = append(all, object{"body": c.Body, "user": user, "author_association": cmp.Or(c.Association, "NONE")})
	}
	return http.StatusOK, s.page(all, r, header)
}

func (s *Server) page(all []object, r *http.Request, header http.Header) []object {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(size, 30), 100)
	link := func(page int, relation string) string {
		query.Set("page", strconv.Itoa(page))
		return fmt.Sprintf(`<%s%s?%s>; rel=%q`, s.URL, r.URL.Path, query.Encode(), relation)
	}
	if last := (len(all) + size - 1) / size; number < last {
		header.Set("Link", link(number+1, "next")+", "+link(last, "last"))
	}
	return all[min((number-1)*size, len(all)):min(number*size, len(all))]
}

func (s *Server) pull(repo *Repo, i int) object {
	return object{"number": 1000 + i, "state": state(repo.Pulls[i].Closed), "html_url": fmt.Sprintf("%s/%s/pull/%d", s.URL, repo.Name, 1000+i)}
}

func (s *Server) getPulls(repo *Repo, r *http.Request, header http.Header) (int, any) {
	all, head, wanted := []object{}, r.URL.Query().Get("head"), cmp.Or(r.URL.Query().Get("state"), "open")
	for i, p := range slices.Backward(repo.Pulls) {
		if (!strings.Contains(head, ":") || p.Head == head) && (wanted == "all" || wanted == state(p.Closed)) {
			all = append(all, s.pull(repo, i))
		}
	}
	return http.StatusOK, s.page(all, r, header)
}

func (s *Server) postPull(repo *Repo, r *http.Request, _ http.Header) (int, any) {
	var p Pull
	invalid := func(detail object) (int, any) {
		detail["resource"] = "PullRequest"
		return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{detail}}
	}
	if err := json.NewDecoder(r.Body).Decode(&p); err != nil || p.Title == "" {
		return invalid(object{"field": "title", "code": "missing_field"})
	}
	owner, branch, _ := strings.Cut(p.Head, ":")
	from := repo
	if owner != path.Dir(repo.Name) {
		from = repo.fork
	}
	switch {
	case from == nil || from.Tip(branch) == "":
		return invalid(object{"field": "head", "code": "invalid"})
	case repo.Tip(p.Base) == "":
		return invalid(object{"field": "base", "code": "invalid"})
	case slices.ContainsFunc(repo.Pulls, func(other *Pull) bool { return other.Head == p.Head && !other.Closed }):
		return invalid(object{"code": "custom", "message": "A pull request already exists for " + p.Head + "."})
	}
	repo.Pulls = append(repo.Pulls, &p)
	return http.StatusCreated, s.pull(repo, len(repo.Pulls)-1)
}

// Tip is a branch's commit, or empty if there is no such branch.
func (r *Repo) Tip(branch string) string {
	out, _ := exec.Command("git", "--git-dir", r.Dir, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch).Output()
	return strings.TrimSpace(string(out))
}
