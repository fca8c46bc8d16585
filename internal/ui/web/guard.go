package web

import (
	"crypto/subtle"
	"net/http"
	"strings"
)

const maxHeader = 64 << 10

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data: blob:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard lets through only what the user's own page or program sends.
func (s *Server) guard(next http.Handler) http.Handler {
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
		limitBody(w, r)
		if err := s.admit(r); err != nil {
			if err.status == http.StatusUnauthorized {
				header.Set("WWW-Authenticate", "Bearer")
			}
			s.fail(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) admit(r *http.Request) *refusal {
	// Any other name may be a stranger's that resolves to loopback.
	if host := strings.TrimSuffix(r.Host, ":"+s.port); host != "127.0.0.1" && host != "localhost" || host == r.Host && s.port != "80" {
		return refuse(http.StatusForbidden, "this server answers only as 127.0.0.1:%s or localhost:%[1]s", s.port)
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return refuse(http.StatusForbidden, "this server answers only its own page")
	}
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		return nil
	}
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !bearer || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1 {
		return refuse(http.StatusUnauthorized, "the token is missing or out of date: open the address that `lode web` printed")
	}
	return nil
}
