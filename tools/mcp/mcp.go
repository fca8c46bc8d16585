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

	"github.com/lode/lode/internal/parallel"
)

const (
	startTimeout = 10 * time.Second
	callTimeout  = 2 * time.Minute
	maxServers   = 64
)

// Definition says how to reach a server: by Command or at URL.
type Definition struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string // beside the few variables that every program needs
	Dir     string
	URL     string
	Headers map[string]string
	Secrets []string // to keep out of errors, beside the values of Env and Headers

	StartTimeout, Timeout time.Duration // zero for 10 seconds and 2 minutes; Timeout is for one call
}

// Status is how a server is doing. It holds no secret.
type Status struct {
	Tools []string // by the names that the model knows
	Err   error    // why it does not run
}

// Set is the servers of one conversation. It is safe for concurrent use.
type Set struct {
	servers []*server
	entries []*entry // by name
}

// Start starts the servers at once, and returns when each has listed its tools,
// failed or run out of time. They are told of root as the folder being worked
// on. The caller must close the set.
func Start(ctx context.Context, root string, definitions []Definition) *Set {
	set := &Set{}
	var starting sync.WaitGroup
	for i, d := range definitions {
		d.StartTimeout, d.Timeout = cmp.Or(d.StartTimeout, startTimeout), cmp.Or(d.Timeout, callTimeout)
		s := &server{Definition: d, root: root, restarting: make(chan struct{}, 1)}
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
	set.entries = catalogue(set.servers)
	return set
}

// Statuses are in the order of the definitions.
func (set *Set) Statuses() []Status {
	statuses := make([]Status, len(set.servers))
	for i, s := range set.servers {
		statuses[i] = Status{Tools: []string{}, Err: s.explain(s.fault())}
		for _, e := range set.entries {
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
