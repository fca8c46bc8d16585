package chat

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// folder is a project that is watched. It outlasts conversations, and needs no model.
type folder struct {
	*project.Project
	retrieval project.Retrieval
	stop      func()
}

func (f *folder) close() {
	if f != nil {
		f.stop()
	}
}

// Project is nil until the folder is open, and if it cannot be.
func (c *Chat) Project() *project.Project {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.folder == nil {
		return nil
	}
	return c.folder.Project
}

// folderFor gives the present folder if it suits setup, and else a new one, whose index it starts to update.
func (c *Chat) folderFor(setup app.Setup) (*folder, error) {
	if f := c.folder; f != nil && f.Root == absolute(setup.Dir) && f.retrieval.Mode == setup.Retrieval.Mode {
		return f, nil
	}
	project, err := project.Open(setup.Dir, setup.Retrieval)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.life)
	unwatch, updated := project.Watch(), make(chan struct{})
	c.spawn(func() {
		defer close(updated)
		defer c.progress("", 0, 0)
		snapshot, err := project.Index.Update(ctx)
		if err != nil {
			if ctx.Err() == nil {
				c.remark("the index cannot be updated: " + err.Error())
			}
			return
		}
		defer snapshot.Close()
		if !setup.Agent.Rules.NoRetrieval && setup.Retrieval.Mode != retrieve.BM25 {
			_ = snapshot.Embed(ctx) // a search says what it has to do without
		}
	})
	return &folder{project, setup.Retrieval, func() {
		cancel()
		<-updated
		unwatch()
	}}, nil
}

func (c *Chat) progress(what string, done, total int64) {
	c.update(func() {
		if c.state.Indexing = ""; done < total {
			c.state.Indexing = fmt.Sprintf("%s %d%%", what, 100*done/total)
		}
	})
}

// settings are read afresh, as a key or trust may have been given since.
func (c *Chat) settings() *config.Settings { return config.Load(c.State().Dir, nil) }

func (c *Chat) redactor() *strings.Replacer { return app.KeyHider(c.settings()) }

func absolute(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}
