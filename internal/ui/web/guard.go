package web

import (
	"crypto/subtle"
	"net/http"
	"strings"
	"time"
)

const (
	maxBody  = 32 << 20
	readTime = time.Minute // for a body
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data: blob:; " +
	"frame-src http://127.0.0.1:* http://localhost:*; " + // previews
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// socketProtocol is followed by the token among a WebSocket's subprotocols, as a page can set no other header there.
const socketProtocol = "lode"

// guard lets through only what the user's own page or program sends.
type guard struct {
	token, port string
	responder
}

func (g guard) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-DNS-Prefetch-Control", "off")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if r.ContentLength != 0 { // a deadline on a request without a body would end a stream
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTime)) // net/http's writer supports it
			r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		}
		if err := g.check(r); err != nil {
			if statusOf(err) == http.StatusUnauthorized {
				header.Set("WWW-Authenticate", "Bearer")
			}
			g.fail(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g guard) check(r *http.Request) error {
	// Any other name may be a stranger's that resolves to loopback. Only port 80 may be left out.
	host, hasPort := strings.CutSuffix(r.Host, ":"+g.port)
	if host != "127.0.0.1" && host != "localhost" || !hasPort && g.port != "80" {
		return failure(http.StatusForbidden, "this server answers only as 127.0.0.1:%s or localhost:%[1]s", g.port)
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return failure(http.StatusForbidden, "this server answers only its own page")
	}
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		return nil
	}
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !bearer && r.Header.Get("Upgrade") != "" {
		token, bearer = strings.CutPrefix(strings.ReplaceAll(r.Header.Get("Sec-WebSocket-Protocol"), " ", ""), socketProtocol+",")
	}
	if !bearer || subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) != 1 {
		return failure(http.StatusUnauthorized, "the token is missing or out of date: open the address that `lode web` printed")
	}
	return nil
}
