package app

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// OpenMemory returns the memory for work in dir, outside any conversation.
func OpenMemory(dir string, r project.Retrieval, settings *config.Settings) (*memory.Store, error) {
	if err := NeedFolder(dir); err != nil {
		return nil, err
	}
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	return memory.Open(memoryDir(home), dir, memory.Options{Embedder: r.IndexOptions().Embedder, SecretVariables: provider.KeyVariables(settings)}), nil
}

func memoryDir(home string) string { return filepath.Join(home, "memory") }

// Memory is what the conversation recalls from and learns into. It may be used
// while a task runs, and a change counts from the next.
func (c *Conversation) Memory() *memory.Store {
	options := memory.Options{SecretVariables: c.options.Model.KeyVariables}
	// Memory alone is no reason to download an embedder.
	if !c.options.Rules.NoRetrieval && c.Project.Searcher.Mode != retrieve.BM25 {
		options.Embedder = c.Project.Index.Embedder
	}
	return memory.Open(memoryDir(c.home), c.Project.Root, options)
}

func (c *Conversation) openMemory() loop.Memory {
	if c.options.NoMemory {
		return nil
	}
	return c.Memory()
}

// remember learns from the task that has just been completed.
func (c *Conversation) remember(ctx context.Context) {
	if !c.options.Background {
		c.FinishLearning(ctx)
	} else if c.learns() {
		c.Learn(context.WithoutCancel(ctx)) // a client may end a turn's context with the turn
	}
}

// FinishLearning returns when what is left to learn has been, or ctx has ended.
// Close does not wait, so a client that learns in the background calls this first.
// It asks nothing unless a task has been completed since the conversation was opened.
func (c *Conversation) FinishLearning(ctx context.Context) {
	completed := func(e session.Entry) bool { return e.Kind == session.Done && e.Status == string(event.Completed) }
	if !c.learns() || !slices.ContainsFunc(c.Journal().Tree()[c.inherited:], completed) {
		return
	}
	select {
	case <-c.Learn(ctx):
	case <-ctx.Done():
	}
}

func (c *Conversation) learns() bool { return c.options.Remember && !c.options.NoSession }
