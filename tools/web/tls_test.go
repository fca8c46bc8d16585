package web

import (
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestFetchOverHTTPS(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(redirecting))
		server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		host, trusted := server.Listener.Addr().String(), x509.NewCertPool()
		trusted.AddCert(server.Certificate())
		for _, c := range []struct {
			path  string
			allow []string
			roots *x509.CertPool
			want  string
		}{
			{"/", []string{host}, trusted, "the page"},
			{"/?to=/moved", []string{host}, trusted, "Source: https://" + host + "/moved\nthe page"},
			{"/?to=" + url.QueryEscape("http://"+host+"/"), []string{host}, trusted, "it redirects to http://" + host + "/, which was not approved"},
			{"/", []string{host}, x509.NewCertPool(), "unknown authority"},
			{"/", nil, trusted, "private or special"},
		} {
			g, err := newGuard(c.allow)
			if err != nil {
				t.Fatal(err)
			}
			f := &fetcher{guard: g, proxy: http.ProxyURL(nil), roots: c.roots}
			if got := use(t, f.tool(), `{"url": "`+server.URL+c.path+`"}`); !strings.Contains(got, c.want) {
				t.Errorf("%s gives %q, want %q", c.path, got, c.want)
			}
		}
	}
}
