package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

// ModeUsage is the help of --mode.
const ModeUsage = "search by `MODE`: hybrid, bm25 or dense"

// RequestFlags adds the flags that narrow a search.
func RequestFlags(cmd *cobra.Command, req *retrieve.Request) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&req.Mode), "mode", string(retrieve.Hybrid), ModeUsage)
	flags.StringArrayVarP(&req.Globs, "glob", "g", nil, "only paths that match `GLOB`; a leading ! leaves them out")
	flags.StringSliceVar(&req.Langs, "lang", nil, "only files in these `LANGUAGES`")
	flags.StringArrayVar(&req.Repos, "repo", nil, "with a remote, only repositories that match `GLOB`; . is this one, and a leading ! leaves them out")
}

// ForceFlag adds --force, for a command that opens an index.
func (e *Env) ForceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&e.Force, "force", false, "index the folder even if it is the home folder or /")
}

// SearchFlags adds the flags that choose the embedder, the reranker and the remote.
func (e *Env) SearchFlags(cmd *cobra.Command) {
	e.SettingFlags(cmd, config.SearchKeys()...)
	e.ForceFlag(cmd)
}

// Retrieval is how the command searches.
func (e *Env) Retrieval() project.Retrieval {
	r := project.NewRetrieval(e.Values)
	r.Force, r.Notify, r.Progress = e.Force, e.Notice, e.Status.Progress
	return r
}

// OpenProject opens the folder for searching.
func (e *Env) OpenProject() (*project.Project, error) { return project.Open(e.Dir, e.Retrieval()) }

// Find searches, and gives notice of a weak match, a corrected query, or a want of files to search.
func (e *Env) Find(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	useHugePages()
	results, err := e.find(ctx, req)
	if caveat := retrieve.Caveat(results); caveat != "" {
		e.Notice(caveat)
	}
	return results, err
}

func (e *Env) find(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	project, err := e.OpenProject()
	if errors.Is(err, index.ErrWholeHome) && e.Retrieval().HasRemote() && !slices.Contains(req.Repos, opensearch.Here) {
		return e.Retrieval().SearchRemote(ctx, req)
	} else if err != nil {
		return nil, err
	}
	results, err := project.SearchAll(ctx, req)
	if err == nil && len(results) == 0 && !e.Retrieval().HasRemote() {
		if why := project.Unmatched(ctx, req.Globs); why != "" {
			e.Notice(why)
		}
	}
	if err == nil && len(results) == 0 && retrieve.IsPunctuation(req.Query) {
		e.Notice(retrieve.PunctuationAdvice)
	}
	return results, err
}
