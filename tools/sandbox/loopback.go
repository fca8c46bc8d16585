package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"

	"github.com/lode/lode/tools/shell"
)

// network is a loopback, cut off like any command's own, that several commands can be in.
type network struct {
	join  []string // the arguments that put a command there
	dial  func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	close func()
}

// loopback is the network that a sandbox's commands share while it has a background job. At other times each has its own.
type loopback struct {
	open func(context.Context) (*network, error)

	mu     sync.Mutex
	shared *network
	users  int
}

// enter gives the arguments that put command in the shared network, or nil if it is to have its own.
func (l *loopback) enter(ctx context.Context, command shell.Command) (join []string, leave func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if command.ReadOnly || l.shared == nil && !command.Background {
		return nil, func() {}, nil
	}
	if l.shared == nil {
		if l.shared, err = l.open(ctx); err != nil {
			return nil, nil, err
		}
	}
	l.users++
	return l.shared.join, l.leave, nil
}

func (l *loopback) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users--; l.users == 0 {
		l.shared.close()
		l.shared = nil
	}
}

// Dial connects by TCP to an address on the loopback of the sandbox's background jobs.
func (s *Sandbox) Dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	s.loopback.mu.Lock()
	shared := s.loopback.shared
	s.loopback.mu.Unlock()
	switch {
	case shared == nil:
		return nil, errors.New("no background job is running")
	case shared.dial == nil:
		return nil, errors.New("a container's ports cannot be reached from outside it")
	}
	return shared.dial(ctx, address)
}
