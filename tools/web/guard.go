package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// special lists the blocks that are not the public internet, of IPv4 and of IPv6's 2000::/3.
const special = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
	192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
	2001::/23 2001:db8::/32 2002::/16 3fff::/20`

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	in := func(block string) bool { return netip.MustParsePrefix(block).Contains(ip) }
	if in("64:ff9b::/96") { // a gateway turns it into the IPv4 address at its end
		return isPublic(netip.AddrFrom4([4]byte(ip.AsSlice()[12:])))
	}
	return (ip.Is4() || in("2000::/3")) && !slices.ContainsFunc(strings.Fields(special), in)
}

// guard keeps connections to public addresses, and those that the user allows.
type guard struct {
	hosts  []string // host or host:port
	blocks []netip.Prefix

	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	connect func(ctx context.Context, network, address string) (net.Conn, error)
}

func newGuard(allow []string) (*guard, error) {
	g := &guard{resolve: net.DefaultResolver.LookupNetIP, connect: (&net.Dialer{Timeout: 10 * time.Second}).DialContext}
	for _, entry := range allow {
		if block, err := netip.ParsePrefix(entry); err == nil {
			g.blocks = append(g.blocks, block)
		} else if ip, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
			g.blocks = append(g.blocks, netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen()))
		} else if u, err := url.Parse("//" + entry); err == nil && u.Host == entry && u.Hostname() != "" && !strings.Contains(entry, "*") {
			g.hosts = append(g.hosts, strings.ToLower(entry))
		} else {
			return nil, fmt.Errorf("%q is no host, host:port, address or block such as 10.0.0.0/8", entry)
		}
	}
	return g, nil
}

// allowsName reports whether the user allows host by name, wherever it leads.
func (g *guard) allowsName(host, port string) bool {
	return slices.Contains(g.hosts, host) || slices.Contains(g.hosts, net.JoinHostPort(host, port))
}

func (g *guard) check(host, port string, ips ...netip.Addr) error {
	for _, ip := range ips {
		ip = ip.Unmap().WithZone("")
		if !isPublic(ip) && !g.allowsName(host, port) && !slices.ContainsFunc(g.blocks, func(block netip.Prefix) bool { return block.Contains(ip) }) {
			return fmt.Errorf("%s is a private or special address. Only the user can allow it, with --web-allow %s", host, net.JoinHostPort(host, port))
		}
	}
	return nil
}

// precheck refuses what needs no look-up, as a look-up already tells a name server something.
func (g *guard) precheck(host, port string) error {
	if ip, err := netip.ParseAddr(host); err == nil {
		return g.check(host, port, ip)
	}
	return nil
}

// lookUp gives the addresses of host, if all of them may be reached.
func (g *guard) lookUp(ctx context.Context, host, port string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, g.check(host, port, ip)
	}
	ips, err := g.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	} else if len(ips) == 0 {
		return nil, &net.DNSError{Err: "no address", Name: host}
	}
	return ips, g.check(host, port, ips...)
}

// dial connects to the very addresses that it has checked, so that a second look-up cannot give another.
func (g *guard) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := g.lookUp(ctx, host, port)
	if err != nil {
		return nil, err
	}
	for _, ip := range ips {
		if conn, err = g.connect(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
			break
		}
	}
	return conn, err
}

// beforeProxy is the check for a connection that a proxy makes. A name that
// only the proxy can resolve may well be one of its own network.
func (g *guard) beforeProxy(ctx context.Context, host, port string) error {
	if g.allowsName(host, port) {
		return nil
	}
	_, err := g.lookUp(ctx, host, port)
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return fmt.Errorf("%s has no address here, so where the proxy would take it is unknown. Only the user can allow it, with --web-allow %[1]s", host)
	}
	return err
}
