package browsertest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
)

// Line is a connection to a server that a test can cut.
type Line struct {
	// Server is the same server, as reached through the line: pass it to [Open].
	*Server
	proxy *httptest.Server
	cut   atomic.Bool
}

// Line puts a proxy before s.
func (s *Server) Line() *Line {
	target, _ := url.Parse(s.Origin) // it was printed from one
	l := &Line{}
	forward := &httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(target); r.In.Header.Get("Origin") == l.Origin {
				r.Out.Header.Set("Origin", s.Origin)
			}
		},
	}
	l.proxy = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	}))
	origin := "http://" + l.proxy.Listener.Addr().String()
	l.Server = &Server{Address: origin + "/#token=" + s.Token, Origin: origin, Token: s.Token, t: s.t}
	l.proxy.Start()
	s.t.Cleanup(func() {
		l.Cut()
		l.proxy.Close()
	})
	return l
}

// Cut drops every connection, and each new one until Mend. The page must expect "net::ERR_".
func (l *Line) Cut() {
	l.cut.Store(true)
	l.proxy.CloseClientConnections()
}

// Mend lets connections through again.
func (l *Line) Mend() { l.cut.Store(false) }
