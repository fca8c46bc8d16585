package app

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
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
	return openMemory(home, dir, memory.Options{Embedder: r.IndexOptions().Embedder, SecretVariables: provider.KeyVariables(settings)}), nil
}

func openMemory(home, dir string, options memory.Options) *memory.Store {
	options.Sessions, options.Typed = session.Store(sessionsIn(home)), filepath.Join(home, "history")
	options.ErasePlans = func(textsOf func(string) []string) error { return plan.Erase(plansIn(home), textsOf) }
	return memory.Open(filepath.Join(home, "memory"), dir, options)
}

// Memory is what the conversation recalls from and learns into. It may be used
// while a task runs, and a change counts from the next.
func (c *Conversation) Memory() *memory.Store {
	options := memory.Options{SecretVariables: c.options.Model.KeyVariables}
	// Memory alone is no reason to download an embedder.
	if !c.options.Rules.NoRetrieval && c.Project.Searcher.Mode != retrieve.BM25 {
		options.Embedder = c.Project.Index.Embedder
	}
	return openMemory(c.home, c.Project.Root, options)
}

// recall is the step that gives a task its facts. A model that takes one request at a time stops learning for it.
func (c *Conversation) recall(ctx context.Context) error {
	if c.learner == nil {
		return nil
	}
	if c.client.Serial() {
		c.learner.Stop()
	}
	return c.learner.Store.Recall(ctx, c.recorder, c.window.Budget().Recall())
}

// remember learns from the task that has just been completed.
func (c *Conversation) remember(ctx context.Context) {
	if c.options.Background {
		c.learn(context.WithoutCancel(ctx)) // a client may end a turn's context with the turn
	} else {
		c.FinishLearning(ctx)
	}
}

// FinishLearning returns when what is left to learn has been, or ctx has ended.
// Close does not wait, so a client that learns in the background calls this first.
func (c *Conversation) FinishLearning(ctx context.Context) {
	if learned := c.learn(ctx); learned != nil {
		select {
		case <-learned:
		case <-ctx.Done():
		}
	}
}

// learn is [memory.Learner.Start]. It gives nil, and asks nothing, during a task
// or unless one has been completed since the conversation was opened.
func (c *Conversation) learn(ctx context.Context) (learned <-chan struct{}) {
	completed := slices.ContainsFunc(c.Journal().Tree()[c.inherited:], session.Entry.Completes)
	if c.learner != nil && c.options.Remember && !c.options.NoSession && completed {
		_ = c.whileIdle(func() error {
			learned = c.learner.Start(ctx, c.client.Aside, c.window.Budget().Lesson())
			return nil
		})
	}
	return learned
}
