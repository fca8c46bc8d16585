// Package preview shows a development server to the user's browser, through a proxy on a port of its own.
//
// The port makes the previewed page another origin than lode's, and leaves its paths as they are. The proxy
// reaches one server, and answers only the browser that entered with its key.
package preview

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	entryPath    = "/.lode-preview/" // and the key
	cookiePrefix = "lode-preview-"   // and the port, as the ports of a host share its cookies
)

// Proxy is the preview of one server.
type Proxy struct {
	Port int

	target   Target
	key      string
	pagePort string
}

// Dial connects to the previewed server.
type Dial func(context.Context) (net.Conn, error)

// Start serves until ctx ends. Only lode's page, at pagePort, may put the preview in a frame.
func Start(ctx context.Context, target Target, dial Dial, pagePort string) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	p := &Proxy{Port: port, target: target, key: rand.Text(), pagePort: pagePort}
	transport := &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression: true, MaxIdleConnsPerHost: 6, IdleConnTimeout: time.Minute,
	}
	server := &http.Server{
		Handler: p.guard(&httputil.ReverseProxy{
			Transport: transport, Rewrite: p.rewriteRequest, ModifyResponse: p.rewriteResponse, ErrorHandler: p.explain,
			FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), // a server that restarts is no news
		}),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // which also ends WebSockets
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	go func() { _ = server.Serve(listener) }() // it ends by Close
	context.AfterFunc(ctx, func() {
		_ = server.Close()
		transport.CloseIdleConnections()
	})
	return p, nil
}

// Entry is the address that lets a browser in and takes it to path. host must be the name by which the browser knows lode,
// as a frame from another site would get no cookies.
func (p *Proxy) Entry(host, path string) string {
	return fmt.Sprintf("http://%s:%d%s%s?to=%s", host, p.Port, entryPath, p.key, url.QueryEscape(path))
}

func (p *Proxy) isKey(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(p.key)) == 1
}

func (p *Proxy) guard(next http.Handler) http.Handler {
	port := strconv.Itoa(p.Port)
	policy := fmt.Sprintf("frame-ancestors 'self' http://127.0.0.1:%s http://localhost:%[1]s", p.pagePort)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		cookie, _ := r.Cookie(cookiePrefix + port)
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		switch key, entering := strings.CutPrefix(r.URL.Path, entryPath); {
		case r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port:
			http.Error(w, "This preview answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case entering && p.isKey(key):
			p.enter(w, r, cookiePrefix+port)
		case cookie == nil || !p.isKey(cookie.Value):
			http.Error(w, "Open this preview from lode's workbench.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host && site != "same-origin", site == "same-site", site == "cross-site":
			// A page at another port of this host is sent the cookie too.
			http.Error(w, "This preview answers only its own pages. Open it from lode's workbench.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// enter goes on by Refresh, since a redirect would still count as a request of lode's page.
func (p *Proxy) enter(w http.ResponseWriter, r *http.Request, cookie string) {
	to, err := url.Parse(r.URL.Query().Get("to"))
	if err != nil {
		to = new(url.URL)
	}
	http.SetCookie(w, &http.Cookie{Name: cookie, Value: p.key, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	w.Header().Set("Refresh", "0; url="+local(to))
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", "text/html")
}

// rewriteRequest makes a request look as if it had come straight to the server, whose own checks then pass.
func (p *Proxy) rewriteRequest(r *httputil.ProxyRequest) {
	r.SetURL(&url.URL{Scheme: "http", Host: p.target.String()})
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Origin", "Referer"} {
		if rest, own := strings.CutPrefix(r.In.Header.Get(name), "http://"+r.In.Host); own {
			r.Out.Header.Set(name, "http://"+p.target.String()+rest)
		}
	}
	r.Out.Header.Del("Cookie")
	if cookies := slices.DeleteFunc(strings.Split(r.In.Header.Get("Cookie"), "; "), isOurs); len(cookies) > 0 {
		r.Out.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
}

func isOurs(cookie string) bool { return strings.HasPrefix(cookie, cookiePrefix) }

// rewriteResponse keeps redirects and cookies within the preview, and lets it be framed.
func (p *Proxy) rewriteResponse(response *http.Response) error {
	header := response.Header
	if to, err := url.Parse(header.Get("Location")); err == nil && to.Host != "" {
		if target, err := targetOf(to); err == nil && target.Port == p.target.Port {
			header.Set("Location", local(to))
		}
	}
	header["Set-Cookie"] = slices.DeleteFunc(header["Set-Cookie"], isOurs)
	removeFrom(header["Set-Cookie"], `(?i);\s*domain=[^;]*`)
	removeFrom(header["Content-Security-Policy"], `(?i)frame-ancestors[^;,]*;?`)
	header.Del("X-Frame-Options")
	header.Del("Clear-Site-Data") // it would take the key's cookie
	return nil
}

func removeFrom(values []string, pattern string) {
	for i, value := range values {
		values[i] = regexp.MustCompile(pattern).ReplaceAllString(value, "")
	}
}

func (p *Proxy) explain(w http.ResponseWriter, _ *http.Request, err error) {
	http.Error(w, fmt.Sprintf("%s does not answer. Start the server, and reload.\n\n%v", p.target, err), http.StatusBadGateway)
}
