// Package mcp offers the tools of Model Context Protocol servers to an agent,
// over stdio and streamable HTTP. A server may hang, crash or flood: that costs
// a call its result, in bounded time and memory, and nothing more.
//
// Its names may change in any release.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/tools/mcp/oauth"
)

const (
	startTimeout = 10 * time.Second
	callTimeout  = 2 * time.Minute
	maxServers   = 64
)

// Definition says how to reach a server. Its timeouts are 10 seconds and 2 minutes if they are zero.
type Definition = config.Server

// Status is how a server is doing. It holds no secret.
type Status struct {
	Tools []string // by the names that the model knows
	Err   error    // why it does not run; it may be [oauth.ErrSignIn]
}

// Set is the servers of one conversation. It is safe for concurrent use.
type Set struct {
	servers []*server

	mu       sync.Mutex
	versions map[string][]version // all that each name has stood for
}

// Start starts the servers at once, and returns when each has listed its tools,
// failed or run out of time. They are told of root as the folder being worked
// on. The caller must close the set.
func Start(ctx context.Context, root string, definitions []Definition) *Set {
	set := &Set{versions: map[string][]version{}}
	var starting sync.WaitGroup
	for i, d := range definitions {
		d.StartTimeout, d.Timeout = cmp.Or(d.StartTimeout, startTimeout), cmp.Or(d.Timeout, callTimeout)
		s := &server{Definition: d, root: root, account: &oauth.Account{URL: d.URL}, restarting: make(chan struct{}, 1)}
		if set.servers = append(set.servers, s); i >= maxServers {
			s.err = fmt.Errorf("there are more than %d servers: disable some", maxServers)
			continue
		}
		starting.Go(func() {
			s.err = parallel.Catch(func() (err error) {
				s.conn, s.tools, err = s.connect(ctx)
				return err
			})
		})
	}
	starting.Wait()
	return set
}

// Statuses are in the order of the definitions.
func (set *Set) Statuses() []Status {
	statuses, all := make([]Status, len(set.servers)), set.current()
	for i, s := range set.servers {
		statuses[i] = Status{Tools: []string{}, Err: s.explain(s.fault())}
		for _, e := range all {
			if e.server == s {
				statuses[i].Tools = append(statuses[i].Tools, e.name)
			}
		}
	}
	return statuses
}

// Close stops the servers, and whatever they have started.
func (set *Set) Close() {
	var closing parallel.Group
	for _, s := range set.servers {
		closing.Go(s.close)
	}
	closing.Wait()
}
