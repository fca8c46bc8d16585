// Package mcpserver serves lode's search, and on request its other tools, to
// another agent over the Model Context Protocol.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/report/audit"
)

// Options say what is served.
type Options struct {
	// Dir is the project if the client names no roots, or with Fixed whatever it names.
	Dir   string
	Fixed bool
	// Tools are the names of those to offer beside the four that look code up.
	Tools []string
	// Settings loads a root's.
	Settings func(dir string) *config.Settings
	Force    bool
	Version  string
	Notify   func(string)
	// Patience is how long a call waits for the index before it says to try again.
	// By default that is well under the minute that clients commonly allow.
	Patience time.Duration
}

type server struct {
	Options
	served  []string // the tools
	life    context.Context
	working sync.WaitGroup // all that outlasts its call

	mu    sync.Mutex
	open  map[string]*root // by folder
	named namedRoots
}

// Serve speaks to one client until in ends or ctx does. It writes nothing but the protocol to out.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	offers, err := offered(options.Tools)
	if err != nil {
		return err
	}
	life, end := context.WithCancel(ctx)
	options.Patience = cmp.Or(options.Patience, 25*time.Second)
	s := &server{Options: options, life: life, open: map[string]*root{}}
	defer func() {
		end()
		s.keepOnly(nil)
		s.working.Wait()
	}()

	protocol := mcp.NewServer(&mcp.Implementation{Name: "lode", Version: cmp.Or(options.Version, "(devel)")}, &mcp.ServerOptions{
		Instructions:            describe("instructions"),
		Capabilities:            &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		RootsListChangedHandler: s.rootsChanged, //nolint:staticcheck // see roots.go
	})
	for _, o := range offers {
		s.served = append(s.served, o.Name)
		protocol.AddTool(o.definition(), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return s.call(ctx, req, o), nil
		})
	}
	err = protocol.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
	if errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// root is a project that is being served.
type root struct {
	dir      string
	project  *project.Project
	settings *config.Settings
	toolbox  *toolbox
	audit    *audit.Log
	progress progress
	turn     chan struct{} // held by the one call that is using the index
	life     context.Context
	close    func()
}

// root opens a folder at its first use. A failure is not kept: the user may mend it.
func (s *server) root(dir string) (*root, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.open[dir]; r != nil {
		return r, nil
	}
	r := &root{dir: dir, settings: s.Settings(dir), turn: make(chan struct{}, 1)}
	for _, problem := range r.settings.Problems {
		if len(s.Tools) > 0 { // a misspelt key may have been meant to restrain them
			return nil, problem
		}
		s.Notify(problem.Error())
	}
	retrieval := project.NewRetrieval(r.settings.Values)
	retrieval.Force, retrieval.Notify, retrieval.Progress = s.Force, s.Notify, r.progress.note
	var err error
	r.project, err = project.Open(dir, retrieval)
	if err != nil {
		return nil, err
	}
	r.audit = app.OpenAudit(r.project.Root, r.settings, s.Notify)
	life, end := context.WithCancel(s.life)
	unwatch := r.project.Watch()
	r.life, r.toolbox, r.close = life, newToolbox(r.project, r.settings, s.served, s.Notify), func() {
		end()
		r.toolbox.jobs.Close()
		unwatch()
	}
	s.open[dir] = r
	return r, nil
}
