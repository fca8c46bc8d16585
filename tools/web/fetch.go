package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"

	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

const (
	maxURL       = 2048
	maxRedirects = 10
	cachedPages  = 8
)

type fetchArguments struct {
	URL    string `json:"url"`
	Offset int    `json:"offset,omitempty"`
}

type fetcher struct {
	guard *guard
	proxy func(*http.Request) (*url.URL, error)
	roots *x509.CertPool // nil for the system's

	mu    sync.Mutex
	pages []page // the latest last, so that reading on sends no request
}

type page struct{ asked, source, text string }

// Fetch is the web_fetch tool. It reaches public addresses, and those in allow:
// hosts, host:port, addresses and CIDR blocks.
func Fetch(allow []string) (tools.Tool, error) {
	g, err := newGuard(allow)
	return (&fetcher{guard: g, proxy: http.ProxyFromEnvironment}).tool(), err
}

func (f *fetcher) tool() tools.Tool {
	return tools.Define("web_fetch", "Read a web page as text.", true, f.prepare)
}

func (f *fetcher) prepare(scope tools.Scope, args fetchArguments) (tools.Action, error) {
	u, err := parseURL(args.URL)
	if err != nil {
		return tools.Action{}, err
	}
	if err := f.guard.precheck(u.Hostname(), port(u)); err != nil {
		return tools.Action{}, err
	}
	if p, ok := f.cached(u.String()); ok && args.Offset != 0 {
		return tools.Action{Effect: tools.Looks, Subject: u.String(), Run: func(context.Context) (tools.Output, error) {
			return p.show(args.Offset, scope.Tokens)
		}}, nil
	}
	return tools.Action{Effect: tools.Reaches, Subject: u.String(), Grant: u.Host, Run: func(ctx context.Context) (tools.Output, error) {
		p, err := f.fetch(ctx, u)
		if err != nil {
			return tools.Output{}, fmt.Errorf("fetching from %s: %s", u.Host, defuse.Tags(oneLine(cause(err).Error(), maxURL+200)))
		}
		f.cache(p)
		return p.show(args.Offset, scope.Tokens)
	}}, nil
}

// parseURL gives an address the one spelling that is shown, approved and sent.
func parseURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); len(text) > maxURL {
		return nil, fmt.Errorf("the address is longer than the limit of %d bytes", maxURL)
	}
	u, ok := httpurl.Parse(text)
	switch {
	case !ok:
		return nil, errors.New("give a whole address that begins with https:// or http://")
	case u.User != nil:
		return nil, errors.New("an address with a user or a password is not fetched")
	}
	host := strings.ToLower(u.Hostname())
	if _, err := netip.ParseAddr(host); err != nil {
		if host, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host); err != nil || host == "" || strings.ContainsAny(host, ":/@?# ") {
			return nil, errors.New("the address has no valid host name")
		}
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, port(u)), ":"+usualPort(u))
	u.Fragment, u.RawQuery = "", strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

func port(u *url.URL) string { return cmp.Or(u.Port(), usualPort(u)) }

func usualPort(u *url.URL) string {
	if u.Scheme == "https" {
		return "443"
	}
	return "80"
}

// fetch follows redirects only as far as the approval reaches: on the same host, and never from https to http.
func (f *fetcher) fetch(ctx context.Context, u *url.URL) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	asked := u.String()
	for range maxRedirects {
		text, next, err := f.get(ctx, u)
		if err != nil || next == nil {
			return page{asked, u.String(), text}, err
		}
		if next.Host != u.Host || u.Scheme == "https" && next.Scheme == "http" {
			return page{}, fmt.Errorf("it redirects to %s, which was not approved. To go there, fetch that", next)
		}
		u = next
	}
	return page{}, fmt.Errorf("it redirects %d times or more", maxRedirects)
}

// get makes one request, and gives the page's text or where it has moved to.
func (f *fetcher) get(ctx context.Context, u *url.URL) (text string, next *url.URL, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return "", nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	transport, err := f.transport(request)
	if err != nil {
		return "", nil, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	if location, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		if next, err = parseURL(location.String()); err != nil {
			err = fmt.Errorf("its redirect cannot be followed: %w", err)
		}
		return "", next, err
	} else if response.StatusCode/100 != 2 {
		return "", nil, fmt.Errorf("the answer was %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	text, err = readable(response, u)
	return text, nil, err
}

// transport serves one request, so that no connection outlives its check.
func (f *fetcher) transport(request *http.Request) (*http.Transport, error) {
	transport := &http.Transport{DialContext: f.guard.dial, DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 1 << 20}
	transport.TLSClientConfig = &tls.Config{RootCAs: f.roots}
	proxy, err := f.proxy(request)
	if err != nil {
		return nil, errors.New("the proxy's address in the environment is malformed")
	} else if proxy == nil {
		return transport, nil
	}
	// The proxy is the user's own, and is often at a private address.
	transport.Proxy, transport.DialContext = http.ProxyURL(proxy), f.guard.connect
	return transport, f.guard.beforeProxy(request.Context(), request.URL.Hostname(), port(request.URL))
}

func (f *fetcher) cached(address string) (page, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range slices.Backward(f.pages) {
		if p.asked == address || p.source == address {
			return p, true
		}
	}
	return page{}, false
}

func (f *fetcher) cache(p page) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pages = append(slices.Delete(f.pages, 0, max(len(f.pages)+1-cachedPages, 0)), p)
}

func (p page) show(offset, tokens int) (tools.Output, error) {
	source := "Source: " + oneLine(p.source, 300) + "\n"
	text, more, err := tools.Page(p.text, offset, room(tokens)-textsize.EstimateTokens(source))
	return tools.Output{Status: tools.OK, Text: asData(source+strings.TrimRight(text, "\n")) + more}, err
}
