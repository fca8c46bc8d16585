package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
)

// Options adjust [Examine]. The zero value checks the settings as they are, at no cost.
type Options struct {
	Flags   config.Overrides
	Request bool          // send each model, and a hosted embedder, one small request
	Timeout time.Duration // for each check, in place of its own
}

// examination is one run of the checks.
type examination struct {
	Options
	dir       string // absolute
	settings  *config.Settings
	retrieval project.Retrieval
}

// Examine checks the set-up for work in dir, with the settings read afresh. It writes nothing.
func Examine(ctx context.Context, dir string, options Options) Report {
	folders := config.Folders(dir)
	settings := config.Load(dir, options.Flags)
	x := examination{options, folders[len(folders)-1], settings, project.NewRetrieval(settings.Values)}
	const (
		quick, slow, loading = 15 * time.Second, time.Minute, 3 * time.Minute

		disk   = "look for a stalled disk or network mount"
		server = "check that the server runs and is not overloaded, and any proxy or firewall on the way"
	)
	asking := quick
	if options.Request {
		asking = loading
	}
	checks := []Check{
		{Name: "settings", Timeout: quick, Slow: disk, Run: x.checkSettings},
		{Name: "trust", Timeout: quick, Slow: disk, Run: x.checkTrust},
		{Name: "keys", Timeout: quick, Slow: disk, Run: x.checkKeys},
		{Name: "model", Timeout: asking, Slow: server, Run: x.modelCheck(x.settings.Model, true)},
	}
	for _, name := range x.settings.Fallback {
		checks = append(checks, Check{Name: "fallback", Timeout: asking, Slow: server + " (" + name + ")", Run: x.modelCheck(name, false)})
	}
	checks = append(checks, []Check{
		{Name: "embedder", Timeout: slow, Slow: server, Run: x.checkEmbedder},
		{Name: "index", Timeout: slow, Slow: disk + ", or list large folders in .lodeignore", Run: x.checkIndex},
		{Name: "sandbox", Timeout: quick, Slow: "check that bubblewrap or the container engine starts", Run: x.checkSandbox},
		{Name: "lsp", Timeout: quick, Slow: disk, Run: x.checkLanguageServers},
		{Name: "git", Timeout: quick, Slow: disk, Run: func(ctx context.Context) []Finding { return found(checkGit(ctx, x.dir)) }},
		{Name: "mcp", Timeout: loading, Slow: "run each server's command by hand, to see which one hangs", Run: x.checkServers},
		{Name: "subagents", Timeout: quick, Slow: disk, Run: x.checkSubagents},
		{Name: "skills", Timeout: quick, Slow: disk, Run: x.checkSkills},
		{Name: "web", Timeout: quick, Slow: disk, Run: x.checkWeb},
		{Name: "folders", Timeout: quick, Slow: disk, Run: x.checkFolders},
	}...)
	if x.retrieval.HasRemote() {
		checks = append(checks, Check{Name: "remote", Timeout: slow, Slow: server, Run: x.checkRemote})
	}
	for i := range checks {
		checks[i].Timeout = cmp.Or(options.Timeout, checks[i].Timeout)
	}
	return runAll(ctx, app.Secrets(x.settings).Redact, checks...)
}

func found(findings ...Finding) []Finding { return findings }

// failed splits an error of the form "cause: remedy". otherwise is the fix for any other.
func failed(err error, otherwise string) Finding {
	if cause, remedy, ok := strings.Cut(err.Error(), ": "); ok && provider.IsBadChoice(err) {
		return fail(cause, remedy)
	}
	return fail(err.Error(), otherwise)
}

func (x examination) checkSettings(context.Context) (findings []Finding) {
	for _, problem := range x.settings.Problems {
		findings = append(findings, fail(problem.Error(), "correct or remove it at "+problem.Source+"; `lode config` lists the settings"))
	}
	if err := (app.Safety{Tools: x.settings.Tools, Exclude: x.settings.ExcludeTools}).Check(); err != nil {
		findings = append(findings, fail(err.Error(), "correct tools or exclude_tools; `lode config` shows where they are set"))
	}
	if _, err := x.retrieval.Searcher(); err != nil {
		findings = append(findings, fail(err.Error(), "correct rerank or rerank_url; `lode config` shows where they are set"))
	}
	if findings != nil {
		return findings
	}
	files := slices.DeleteFunc([]string{x.settings.UserFile, x.settings.Project.File}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	return found(pass("no faults; files: %s", cmp.Or(strings.Join(files, ", "), "none")))
}

func (x examination) checkTrust(context.Context) []Finding {
	project := &x.settings.Project
	covered := project.Covered()
	switch {
	case covered == nil:
		return found(pass("the project has nothing that needs trust"))
	case project.Trust() == config.Trusted:
		return found(pass("%s is trusted", project.Dir))
	}
	return found(warn(fmt.Sprintf("ignored in %s: %s", project.Dir, strings.Join(covered, ", ")), project.Advice()))
}

func (x examination) checkKeys(context.Context) (findings []Finding) {
	// Settings report a faulty file of keys only once, so this check loads its own.
	settings := config.Load(x.dir, x.Flags)
	settings.Notify = func(fault string) {
		findings = append(findings, warn(fault, "make it a sound file that only you can read; `lode login` keeps a key anew"))
	}
	sources := provider.KeySources(settings)
	if sources == nil {
		return append(findings, pass("none found; a local model needs none"))
	}
	return append(findings, pass("found for %s", strings.Join(sources, ", ")))
}
