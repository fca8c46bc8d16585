package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
)

func quietServer(t *testing.T) *Server {
	t.Setenv("LODE_HOME", t.TempDir())
	s := newServer(Options{Dir: t.TempDir()})
	s.guard.port = "7"
	return s
}

func TestEveryRouteIsDocumentedAndNoOther(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, match := range regexp.MustCompile("`((?:GET|POST|PUT|PATCH|DELETE) /[^`?]*)").FindAllStringSubmatch(string(doc), -1) {
		documented[strings.Replace(match[1], apiPath, "", 1)] = true
	}
	mux := http.NewServeMux()
	for _, route := range quietServer(t).routes() {
		if mux.Handle(route.pattern, http.NotFoundHandler()); !documented[route.pattern] {
			t.Errorf("docs/reference.md lacks %s", route.pattern)
		}
	}
	for pattern := range documented {
		method, path, _ := strings.Cut(pattern, " ")
		if _, match := mux.Handler(httptest.NewRequestWithContext(t.Context(), method, path, nil)); match == "" {
			t.Errorf("docs/reference.md has %s, which is no route", pattern)
		}
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	s := quietServer(t)
	handler := s.handler()
	for _, route := range s.routes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		for prefix, want := range map[string]int{apiPath: http.StatusUnauthorized, "/%61pi/v1": http.StatusUnauthorized, "/x/.." + apiPath: http.StatusTemporaryRedirect} {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), method, "http://127.0.0.1:7"+prefix+path, nil))
			if answer.Code != want {
				t.Errorf("%s below %s: %d", route.pattern, prefix, answer.Code)
			}
		}
	}
}
