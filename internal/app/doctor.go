package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/doctor"
)

// DoctorOptions adjust [Doctor]. The zero value checks the settings as they are, at no cost.
type DoctorOptions struct {
	Flags   map[string]string // in place of settings, by the flag's name, such as "model"
	Request bool              // send each model, and a hosted embedder, one small request
	Timeout time.Duration     // for each check, in place of its own
}

// examination is one run of the checks.
type examination struct {
	DoctorOptions
	dir      string // absolute
	settings *config.Settings
}

// Doctor checks the set-up for work in dir, with the settings read afresh. It writes nothing.
func Doctor(ctx context.Context, dir string, options DoctorOptions) doctor.Report {
	folders := config.Folders(dir)
	x := examination{options, folders[len(folders)-1], config.Load(dir, options.Flags)}
	const (
		quick, slow, loading = 15 * time.Second, time.Minute, 3 * time.Minute

		disk   = "look for a stalled disk or network mount"
		server = "check that the server runs and is not overloaded, and any proxy or firewall on the way"
	)
	asking := quick
	if options.Request {
		asking = loading
	}
	checks := []doctor.Check{
		{Name: "settings", Timeout: quick, Slow: disk, Run: x.checkSettings},
		{Name: "trust", Timeout: quick, Slow: disk, Run: x.checkTrust},
		{Name: "keys", Timeout: quick, Slow: disk, Run: x.checkKeys},
		{Name: "model", Timeout: asking, Slow: server, Run: x.modelCheck(x.settings.Text("model"), true)},
	}
	for _, name := range x.list("fallback") {
		checks = append(checks, doctor.Check{Name: "fallback", Timeout: asking, Slow: server + " (" + name + ")", Run: x.modelCheck(name, false)})
	}
	checks = append(checks, []doctor.Check{
		{Name: "embedder", Timeout: slow, Slow: server, Run: x.checkEmbedder},
		{Name: "index", Timeout: slow, Slow: disk + ", or list large folders in .lodeignore", Run: x.checkIndex},
		{Name: "sandbox", Timeout: quick, Slow: "check that bubblewrap or the container engine starts", Run: x.checkSandbox},
		{Name: "git", Timeout: quick, Slow: disk, Run: func(ctx context.Context) []doctor.Finding { return found(doctor.Git(ctx, x.dir)) }},
		{Name: "mcp", Timeout: loading, Slow: "run each server's command by hand, to see which one hangs", Run: x.checkServers},
		{Name: "subagents", Timeout: quick, Slow: disk, Run: x.checkSubagents},
		{Name: "skills", Timeout: quick, Slow: disk, Run: x.checkSkills},
		{Name: "web", Timeout: quick, Slow: disk, Run: x.checkWeb},
		{Name: "folders", Timeout: quick, Slow: disk, Run: x.checkFolders},
	}...)
	if x.retrieval().HasRemote() {
		checks = append(checks, doctor.Check{Name: "remote", Timeout: slow, Slow: server, Run: x.checkRemote})
	}
	for i := range checks {
		checks[i].Timeout = cmp.Or(options.Timeout, checks[i].Timeout)
	}
	return doctor.Run(ctx, knownSecrets(x.settings).Redact, checks...)
}

func found(findings ...doctor.Finding) []doctor.Finding { return findings }

// failed parts an error of the form "cause: remedy". otherwise is the fix for any other.
func failed(err error, otherwise string) doctor.Finding {
	if cause, remedy, ok := strings.Cut(err.Error(), ": "); ok && isBadChoice(err) {
		return doctor.Fail(cause, remedy)
	}
	return doctor.Fail(err.Error(), otherwise)
}

func (x examination) list(key string) []string {
	return strings.FieldsFunc(x.settings.Text(key), func(r rune) bool { return r == ',' || r == ' ' })
}

func (x examination) checkSettings(context.Context) (findings []doctor.Finding) {
	for _, problem := range x.settings.Problems {
		findings = append(findings, doctor.Fail(problem.Error(), "correct or remove it at "+problem.Source+"; `lode config` lists the settings"))
	}
	if err := (agent.Safety{Tools: x.list("tools"), Exclude: x.list("exclude_tools")}).Check(); err != nil {
		findings = append(findings, doctor.Fail(err.Error(), "correct tools or exclude_tools; `lode config` shows where they are set"))
	}
	if _, err := x.retrieval().Searcher(); err != nil {
		findings = append(findings, doctor.Fail(err.Error(), "correct rerank or rerank_url; `lode config` shows where they are set"))
	}
	if findings != nil {
		return findings
	}
	files := slices.DeleteFunc([]string{x.settings.UserFile, x.settings.Project.File}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	return found(doctor.Pass("no faults; files: %s", cmp.Or(strings.Join(files, ", "), "none")))
}

func (x examination) checkTrust(context.Context) []doctor.Finding {
	project := &x.settings.Project
	covered := project.Covered()
	switch {
	case covered == nil:
		return found(doctor.Pass("the project has nothing that needs trust"))
	case project.Trust() == config.Trusted:
		return found(doctor.Pass("%s is trusted", project.Dir))
	}
	return found(doctor.Warn(fmt.Sprintf("ignored in %s: %s", project.Dir, strings.Join(covered, ", ")), project.Advice()))
}

func (x examination) checkKeys(context.Context) (findings []doctor.Finding) {
	// Settings tell of a fault in a file of keys only once, and it must be to this check.
	settings := config.Load(x.dir, x.Flags)
	settings.Notify = func(fault string) {
		findings = append(findings, doctor.Warn(fault, "make it a sound file that only you can read; `lode login` keeps a key anew"))
	}
	var sources []string
	for _, p := range providers(settings) {
		if _, source := settings.Key(p.name, p.variables...); source != "" {
			sources = append(sources, fmt.Sprintf("%s (%s)", p.name, source))
		}
	}
	if os.Getenv(anyKeyVariable) != "" {
		sources = append(sources, "the base URL ("+anyKeyVariable+")")
	}
	if sources == nil {
		return append(findings, doctor.Pass("none found; a local model needs none"))
	}
	return append(findings, doctor.Pass("found for %s", strings.Join(sources, ", ")))
}

func (x examination) checkServers(ctx context.Context) (findings []doctor.Finding) {
	servers := CheckServers(ctx, x.dir, x.settings)
	for _, s := range servers {
		switch s.State {
		case ServerReady:
			findings = append(findings, doctor.Pass("%s offers %s", s.Name, doctor.Count(len(s.Tools), "tool")))
		case ServerDisabled:
			findings = append(findings, doctor.Pass("%s is turned off in %s", s.Name, s.Source))
		case ServerUntrusted:
			findings = append(findings, doctor.Warn(s.Name+" of "+s.Source+" was not started", x.settings.Project.Advice()))
		default:
			findings = append(findings, doctor.Fail(s.Name+": "+s.Error, "correct or remove it at "+s.Source))
		}
	}
	if findings == nil {
		findings = found(doctor.Pass("no servers are set up"))
	}
	return append(findings, x.checkGrants(servers)...)
}
