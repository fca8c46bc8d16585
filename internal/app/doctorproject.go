package app

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/audit"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/hub"
	"github.com/lode/lode/internal/opensearch"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools/sandbox"
)

func (x examination) retrieval() Retrieval { return RetrievalFrom(x.settings, Retrieval{}) }

func (x examination) checkRemote(ctx context.Context) []doctor.Finding {
	const fix = "start the cluster, or correct remote and the LODE_REMOTE_* variables"
	r := x.retrieval()
	cluster, err := r.Cluster()
	if err != nil {
		return found(doctor.Fail(err.Error(), fix))
	}
	repositories, err := cluster.List(ctx)
	if err != nil {
		return found(doctor.Fail(err.Error(), fix))
	}
	// A search says what a listing cannot: that the plugin is missing, or the embedder is another.
	source := &opensearch.Source{Cluster: cluster}
	if name := r.EmbedderName(); name != NoEmbedder && !x.mayCharge(r) {
		source.Embedder = func(ctx context.Context) (embed.Embedder, error) {
			return embed.Open(ctx, name, embed.Options{URL: r.EmbedderURL, ReadOnly: true})
		}
	}
	switch _, err := (&retrieve.Searcher{Source: source}).Search(ctx, retrieve.Request{Query: "main", Limit: 1}); {
	case err != nil && len(repositories) == 0:
		return found(doctor.Warn(err.Error(), "do that, or set remote to off"))
	case err != nil:
		return found(doctor.Fail(err.Error(), "correct that, or set remote to off"))
	}
	return found(doctor.Pass("%d published at %s", len(repositories), r.Remote))
}

// mayCharge reports an embedder that is not to be asked without the user's word.
func (x examination) mayCharge(r Retrieval) bool {
	address, err := url.Parse(r.EmbedderURL)
	return strings.HasPrefix(r.EmbedderName(), "openai:") && !x.Request && err == nil && !isLoopback(address)
}

func (x examination) checkEmbedder(ctx context.Context) []doctor.Finding {
	r := x.retrieval()
	name := r.EmbedderName()
	if name == NoEmbedder {
		return found(doctor.Pass("turned off, so searches use BM25 alone"))
	} else if x.mayCharge(r) {
		return found(doctor.Skip(name+" may charge for an answer, so it was not asked", tryRequest))
	}
	embedder, err := embed.Open(ctx, name, embed.Options{URL: r.EmbedderURL, ReadOnly: true})
	switch {
	case errors.Is(err, hub.ErrAbsent) && hub.Offline() && !IsFolder(name):
		return found(doctor.Warn(name+" is not downloaded and HF_HUB_OFFLINE is set, so searches use BM25 alone", "run `lode index` once without HF_HUB_OFFLINE, or set embedder to none"))
	case errors.Is(err, hub.ErrAbsent):
		return found(doctor.Warn(name+" is not in the model cache yet", "run `lode index`, or the first search fetches it"))
	case err != nil:
		return found(doctor.Fail(err.Error(), "start its server or correct embedder and embedder_url; the embedder default needs neither"))
	}
	return found(doctor.Pass("%s gives vectors of %d dimensions", name, embedder.Dimensions()))
}

func (x examination) checkIndex(ctx context.Context) (findings []doctor.Finding) {
	ix, err := index.Open(x.dir, index.Options{Notify: func(fault string) {
		findings = append(findings, doctor.Warn(fault, "run `lode index`"))
	}})
	if errors.Is(err, index.ErrBadRoot) {
		return found(doctor.Warn(err.Error(), "run lode in a project's folder, or name one with -C"))
	} else if err != nil {
		return found(doctor.Fail(err.Error(), "set LODE_INDEX_DIR"))
	}
	defer ix.Close()
	switch status, err := ix.Status(ctx); {
	case err != nil:
		return found(doctor.Fail(err.Error(), "make the project's folder readable"))
	case findings != nil:
		return findings
	case status.Files == 0:
		return found(doctor.Pass("none yet; the first search builds it"))
	case status.Stale > 0:
		return found(doctor.Pass("%s; the next search takes in %s", doctor.Count(status.Files, "file"), doctor.Count(status.Stale, "possible change")))
	default:
		return found(doctor.Pass("%s, up to date", doctor.Count(status.Files, "file")))
	}
}

// checkSandbox runs no command in the project, as guarding one makes folders there.
func (x examination) checkSandbox(ctx context.Context) []doctor.Finding {
	choice := Sandbox{Kind: x.settings.Text("sandbox"), Image: x.settings.Text("image")}
	switch err := choice.Check(); {
	case err != nil:
		return found(doctor.Fail(err.Error(), "correct sandbox or image; `lode config` shows where they are set"))
	case choice.Kind == "none":
		return found(doctor.Warn("turned off, so commands run with all your rights", "set sandbox to kernel, docker or podman"))
	case choice.Image != "":
		if _, err := sandbox.Container(ctx, choice.Kind, choice.Image, sandbox.Policy{}); err != nil {
			return found(doctor.Fail(err.Error(), "install and start "+choice.Kind+" and pull the image, or set sandbox to kernel"))
		}
		return found(doctor.Pass("%s has the image %s", choice.Kind, choice.Image))
	}
	if _, lacks := sandbox.Kernel(ctx, x.dir, sandbox.Policy{}); lacks != "" {
		return found(doctor.Warn(lacks, "on Linux, install bubblewrap and allow it user namespaces; or set sandbox to docker or podman"))
	}
	return found(doctor.Pass("bubblewrap works"))
}

func (x examination) checkFolders(context.Context) (findings []doctor.Finding) {
	check := func(purpose, variable, dir string, err error) {
		if err != nil {
			findings = append(findings, doctor.Fail(purpose+": "+err.Error(), "set "+variable))
		} else {
			findings = append(findings, doctor.Folder(purpose, dir, "set "+variable+" to another folder"))
		}
	}
	home, err := config.Home()
	if check("data", "LODE_HOME", home, err); err == nil {
		findings = append(findings, x.checkHome(home)...)
	}
	indexes, err := index.DefaultDir()
	check("indexes", "LODE_INDEX_DIR", indexes, err)
	if !IsFolder(os.TempDir()) {
		check("temporary files", "TMPDIR", "", errors.New("there is no folder "+os.TempDir()))
	} else {
		check("temporary files", "TMPDIR", os.TempDir(), nil)
	}
	models, err := hub.Model{}.Dir()
	needed := len(findings)
	check("models", "LODE_MODEL_DIR", models, err)
	findings = append(findings, doctor.Folder("project", x.dir, "work on a copy if lode is to edit it"))
	// Models that are there can be read, and a project can be searched and asked about.
	for i := needed; i < len(findings); i++ {
		if findings[i].Status == doctor.Failure {
			findings[i].Status = doctor.Warning
		}
	}
	return findings
}

// checkHome reports only what is wrong inside the user's folder.
func (x examination) checkHome(home string) (findings []doctor.Finding) {
	for _, name := range []string{"sessions", "undo", "plans", "memory"} {
		if _, err := os.Lstat(filepath.Join(home, name)); err == nil {
			if f := doctor.Folder(name, filepath.Join(home, name), "set LODE_HOME to another folder"); f.Status == doctor.Failure {
				findings = append(findings, f)
			}
		}
	}
	if err := audit.Check(home); err != nil && x.settings.Text("audit") != "false" {
		findings = append(findings, doctor.Warn("audit log: "+err.Error(), "move it away, or set audit to false"))
	}
	return findings
}
