package cleanenv

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/lode/lode/internal/httpurl"
)

var errOffline = errors.New("a test reaches only servers on this machine")

// The tests' `lode` is the test binary itself, so this holds for it too, whatever environment it is given.
func init() {
	transport := http.DefaultTransport.(*http.Transport)
	transport.Proxy = staying(transport.Proxy)
}

type proxyFunc = func(*http.Request) (*url.URL, error)

// staying refuses a request that would leave the machine, before any name is looked up. Only weights may be downloaded.
func staying(proxy proxyFunc) proxyFunc {
	return func(request *http.Request) (*url.URL, error) {
		first := request
		for first.Response != nil { // a download is redirected
			first = first.Response.Request
		}
		if !httpurl.IsLoopback(request.URL) && !strings.Contains(first.URL.Path, "/resolve/main/") {
			return nil, errOffline
		}
		return proxy(request)
	}
}
