package preview

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Parse connects to nothing.
func TestOnlyLoopbackIsAnAddress(t *testing.T) {
	for address, want := range map[string]string{
		"5173": "localhost:5173/", ":3000/a?b=c#d": "localhost:3000/a?b=c#d", "LOCALHOST": "localhost:80/",
		"http://0.0.0.0:8000//x.example": "localhost:8000/x.example", "127.0.0.2:1/?to=http://a": "127.0.0.2:1/?to=http://a",
		"[::1]:9": "[::1]:9/", `localhost:1/\x.example`: "localhost:1/%5Cx.example",

		"example.com:80": "not this machine", "192.0.2.1:80": "not this machine", "localhost.example": "not this machine",
		"127.0.0.1.example": "not this machine", "[2001:db8::1]:80": "not this machine", "0x7f.1:80": "not this machine",
		"localhost:80@example.com": "not an address", "": "not an address", "javascript:alert(1)": "not an address",
		"file:///a": "not an address", "https://localhost:1": "only http", "0": "from 1 to 65535", "70000": "from 1 to 65535",
	} {
		target, path, err := Parse(" " + address + " ") // as it may be pasted
		if got := target.String() + path; err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v, and not %q", address, got, err, want)
		}
	}
}

func TestTheProxyAnswersOnlyItsOwnPagesAndKeepsItsKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Set-Cookie", "lode-preview-1=taken")
		w.Header().Add("Set-Cookie", "a=1; Domain=localhost; Path=/")
		w.Header().Set("Location", "http://"+r.Host+"/next?a=1")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'; img-src 'self'")
		fmt.Fprint(w, r.Host, r.URL, " ", r.Header.Get("Origin"), " ", r.Header.Get("Cookie"))
	}))
	defer server.Close()
	target, _, _ := Parse(server.URL)
	proxy, err := Start(t.Context(), target, target.Dial, "7")
	if err != nil {
		t.Fatal(err)
	}
	own := fmt.Sprintf("http://127.0.0.1:%d", proxy.Port)
	get := func(address string, header ...string) (int, http.Header, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		for i := 0; i < len(header); i += 2 {
			request.Header.Set(header[i], header[i+1])
		}
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, response.Header, string(body)
	}

	_, header, _ := get(proxy.Entry("127.0.0.1", "http://x.example//y.example/a?b#c"))
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	if header.Get("Refresh") != "0; url=/y.example/a?b#c" {
		t.Errorf("the entry: %v", header)
	}
	for _, header := range [][]string{
		{}, {"Cookie", cookie + "x"}, {"Cookie", cookie, "Origin", server.URL}, {"Cookie", cookie, "Origin", "null"},
		{"Cookie", cookie, "Sec-Fetch-Site", "same-site"}, {"Cookie", cookie, "Sec-Fetch-Site", "cross-site"},
		{"Cookie", cookie, "Host", fmt.Sprint("x.example:", proxy.Port)},
	} {
		if status, _, _ := get(own+entryPath+"wrong", header...); status != http.StatusForbidden {
			t.Errorf("%q: %d", header, status)
		}
	}

	_, header, body := get(own+"/a%2Fb?c;d", "Cookie", "b=2; "+cookie+"; lode-preview-1=other", "Origin", own)
	if want := fmt.Sprintf("%s/a%%2Fb?c;d %s b=2", target, server.URL); body != want {
		t.Errorf("the server was sent %q, and not %q", body, want)
	}
	got := fmt.Sprint(header["Set-Cookie"], header["Location"], header["Content-Security-Policy"])
	if got != "[a=1; Path=/] [/next?a=1] [frame-ancestors 'self' http://127.0.0.1:7 http://localhost:7 img-src 'self']" {
		t.Errorf("the browser was sent %s", got)
	}
	server.Close()
	if status, _, body := get(own, "Cookie", cookie); status != http.StatusBadGateway || !strings.Contains(body, target.String()+" does not answer") {
		t.Errorf("with no server: %d %s", status, body)
	}
}
