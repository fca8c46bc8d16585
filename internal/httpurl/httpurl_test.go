package httpurl

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]bool{
		"http://localhost:8080/v1": true, "HTTPS://example.invalid": true, "http://[::1]:1": true, "https://u:p@example.invalid?k=v": true,
		"": false, "localhost:8080": false, "ftp://example.invalid": false, "http://": false, "http://:8080": false, "http:///v1": false, "http://a b": false,
	} {
		if u, ok := Parse(text); ok != want || (u != nil) != want {
			t.Errorf("Parse(%q) = %v, %v", text, u, ok)
		}
	}
}

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{"localhost": true, "LOCALHOST:80": true, "127.0.0.2": true, "[::1]": true, "localhost.invalid": false, "192.0.2.1": false} {
		if u, _ := Parse("http://" + host); IsLoopback(u) != want {
			t.Errorf("%s: got %v", host, !want)
		}
	}
}
