// Package httpurl says what counts as the address of a server.
package httpurl

import (
	"net"
	"net/url"
	"strings"
)

// Parse reports whether text is an http or https address that names a host. It
// gives no error, as url.Parse's would quote a password.
func Parse(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, false
	}
	return u, true
}

// IsLoopback reports whether address is on this machine.
func IsLoopback(address *url.URL) bool {
	return strings.EqualFold(address.Hostname(), "localhost") || net.ParseIP(address.Hostname()).IsLoopback()
}
