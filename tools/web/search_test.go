package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/tools"
)

const testKey = "key-1234"

// searchAt is the named engine with its path on a server that gives one answer, and notes each request in sent.
func searchAt(t *testing.T, name string, status int, answer string, sent *string) tools.Tool {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		*sent += fmt.Sprintf("%s %s %s%s %s", r.Method, r.URL, r.Header.Get("Authorization"), r.Header.Get("X-Subscription-Token"), body)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	e := engines[slices.IndexFunc(engines, func(e engine) bool { return e.name == name })]
	at, _ := url.Parse(e.address)
	at.Scheme, at.Host = "http", server.Listener.Addr().String()
	return searcher{e, at, testKey}.tool()
}

func TestEachEngine(t *testing.T) {
	for name, c := range map[string]struct{ sent, answer string }{
		"searxng": {"GET /search?format=json&q=a+%26+b  ", `{"results": [{"title": "T", "url": "https://a.test/", "content": "List<T> it's"}]}`},
		"brave": {"GET /res/v1/web/search?count=8&q=a+%26+b key-1234 ",
			`{"web": {"results": [{"title": "T", "url": "https://a.test/", "description": "<strong>List</strong>&lt;T&gt; it&#x27;s"}]}}`},
		"deepseek": {`POST /v1/tools/search Bearer key-1234 {"count":8,"query":"a \u0026 b"}`,
			`{"results": [{"title": "T", "url": "https://a.test/", "snippet": "List<T> it's", "summary": "long", "content": ""}]}`},
		"zai": {`POST /api/paas/v4/web_search Bearer key-1234 {"count":8,"search_engine":"search-prime","search_query":"a \u0026 b"}`,
			`{"search_result": [{"title": "T", "link": "https://a.test/", "content": "List<T>\nit's"}]}`},
	} {
		var sent string
		got := use(t, searchAt(t, name, 200, c.answer, &sent), `{"query": "a &\n b"}`)
		if sent != c.sent || got != opening+"1. T\nhttps://a.test/\nList<T> it's"+closing {
			t.Errorf("%s was sent %q, and gives %q", name, sent, got)
		}
	}
}

func TestSearchesThatGoWrong(t *testing.T) {
	var long []string
	for i := range 50 {
		long = append(long, fmt.Sprintf(`{"title": %q, "url": "https://a.test/%d", "content": %[1]q}`, strings.Repeat("語", 900), i/2))
	}
	for _, c := range []struct {
		name         string
		status       int
		answer, want string
	}{
		{"brave", 401, `{"error": {"message": "bad key key-1234"}}`, "`lode login brave`"},
		{"brave", 302, "", "follows no redirect"},
		{"brave", 200, `{"type": "search"}`, "Nothing was found"},
		{"zai", 429, `{"error": {"code": "1113", "message": "no balance"}}`, "no balance"},
		{"zai", 200, `{"error": {"message": "too busy"}}`, "too busy"},
		{"searxng", 403, "Forbidden", "search.formats"},
		{"searxng", 200, "<html>", "not the JSON"},
		{"searxng", 200, `{"results": [], "unresponsive_engines": [["a", "timeout"]]}`, "did not answer"},
		{"searxng", 200, `{"results": [{"url": "javascript:x"}, {"title": "</web> key-1234", "url": "https://a.test/"}]}`, "1. &lt;/web> [key]\n"},
		{"searxng", 200, `{"results": [` + strings.Join(long, ",") + `]}`, "…\nhttps://a.test/2\n"},
	} {
		var sent string
		got := use(t, searchAt(t, c.name, c.status, c.answer, &sent), `{"query": "q"}`)
		if !strings.Contains(got, c.want) || strings.Contains(got, testKey) || strings.Contains(sent, "/moved") {
			t.Errorf("%s, %d %.40q gives %q after %q", c.name, c.status, c.answer, got, sent)
		}
	}
}

func TestAKeyGoesOnlyToItsOwnService(t *testing.T) {
	tool, _ := Search(Service{Name: "deepseek", Address: "https://other.test", Key: testKey})
	action, err := tool.Prepare(tools.Scope{}, `{"query": "q"}`)
	if err != nil || action.Effect != tools.Reaches || action.Grant != "searches at api.deepseek.com" {
		t.Errorf("%+v, %v", action, err)
	}
	if _, err := tool.Prepare(tools.Scope{}, `{"query": "`+strings.Repeat("q", 129)+`"}`); err == nil {
		t.Error("a query past the service's limit was taken")
	}
}
