package preview

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Target is a server on loopback.
type Target struct {
	Host string // "localhost", or a loopback address
	Port int
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(t.Port)) }

// Parse reads an address such as "5173", "localhost:5173/about" or a whole URL, and gives its server and the rest.
// It looks up no name, so what it accepts is on loopback whatever DNS says.
func Parse(address string) (target Target, path string, err error) {
	full := strings.TrimSpace(address)
	head, _, _ := strings.Cut(full, "/")
	if _, err := strconv.Atoi(strings.TrimPrefix(head, ":")); err == nil {
		full = "localhost:" + strings.TrimPrefix(full, ":")
	}
	if !strings.HasSuffix(head, ":") {
		full = "http://" + full
	}
	u, err := url.Parse(full)
	if err != nil || u.Host == "" || u.User != nil {
		return Target{}, "", fmt.Errorf("%q is not an address such as localhost:5173", address)
	} else if u.Scheme != "http" {
		return Target{}, "", fmt.Errorf("the preview speaks only http, and not %s", u.Scheme)
	}
	if target, err = targetOf(u); err != nil {
		return Target{}, "", err
	}
	return target, local(u), nil
}

func targetOf(u *url.URL) (Target, error) {
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16)
	if err != nil || port == 0 {
		return Target{}, fmt.Errorf("the port must be from 1 to 65535, and not %s", u.Port())
	}
	switch ip, _ := netip.ParseAddr(u.Hostname()); {
	case strings.EqualFold(u.Hostname(), "localhost"), ip.IsUnspecified(): // servers print 0.0.0.0 as their address
		return Target{"localhost", int(port)}, nil
	case ip.IsLoopback():
		return Target{ip.String(), int(port)}, nil
	}
	return Target{}, fmt.Errorf("%s is not this machine: the preview shows only localhost, 127.0.0.1 and [::1]", u.Hostname())
}

// local is u without its server. It begins with one slash, as two would name another server.
func local(u *url.URL) string {
	rest := url.URL{RawQuery: u.RawQuery, Fragment: u.Fragment, RawFragment: u.RawFragment}
	return "/" + strings.TrimLeft(u.EscapedPath(), "/") + rest.String()
}

// Dial connects to t on this machine's own loopback.
func (t Target) Dial(ctx context.Context) (net.Conn, error) {
	if t.Host != "localhost" {
		return new(net.Dialer).DialContext(ctx, "tcp", t.String())
	}
	if conn, err := (Target{"127.0.0.1", t.Port}).Dial(ctx); err == nil {
		return conn, nil
	}
	return Target{"::1", t.Port}.Dial(ctx)
}
