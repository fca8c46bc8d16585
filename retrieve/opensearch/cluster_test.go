package opensearch

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

// uses tries all that a cluster is used for.
func uses(t *testing.T, c *Cluster, what commit) map[string]error {
	ctx, errs := t.Context(), map[string]error{}
	_, errs["search"] = search(ctx, c, retrieve.Request{Query: "walrus"})
	_, errs["list"] = c.List(ctx)
	_, _, errs["read"] = c.Read(ctx, what.Name+":a.txt")
	_, errs["publish"] = c.Publish(ctx, what.Publication)
	return errs
}

func wantRefusal(t *testing.T, c *Cluster, what commit, words string) {
	t.Helper()
	for use, err := range uses(t, c, what) {
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gave %v, want an error with %q", use, err, words)
		}
	}
}

func wantUsable(t *testing.T, c *Cluster, what commit) {
	t.Helper()
	publish(t, c, what)
	for use, err := range uses(t, c, what) {
		if err != nil {
			t.Errorf("%s: %v", use, err)
		}
	}
}

func TestNoPlugin(t *testing.T) {
	t.Parallel()
	c := must(Open(testenv.PlainOpenSearch(t) + "/unmade"))
	wantRefusal(t, c, editions(t, 1)[0], "lacks the k-NN plugin")
	wantError(t, c.Remove(t.Context(), "zoo"), "lacks the k-NN plugin")
}

type renamed struct{ embed.Embedder }

func (renamed) ID() string { return "another" }

func TestOtherEmbedder(t *testing.T) {
	t.Parallel()
	s, e := newSite(t), testenv.Embedder(t)
	c := history(t, e, tree{"a.txt": "walrus"})[0]
	publish(t, s.Cluster, c)
	for name, other := range map[string]embed.Embedder{"another": renamed{e}, "none": nil} {
		c.Embedder = other
		_, err := s.Publish(t.Context(), c.Publication)
		wantError(t, err, "made with the embedder "+e.ID()+", not "+name)
	}
	searcher := retrieve.Searcher{Source: &Source{Cluster: s.Cluster, Embedder: giving(renamed{e})}}
	_, err := searcher.Search(t.Context(), retrieve.Request{Query: "walrus"})
	wantError(t, err, "made with the embedder "+e.ID()+", not another")
	if found := must(searcher.Search(t.Context(), retrieve.Request{Query: "walrus", Mode: retrieve.BM25})); len(found) != 1 {
		t.Errorf("BM25, which needs no embedder, found %q", places(found))
	}
}

func TestOtherFormat(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), editions(t, 1)[0]
	publish(t, s.Cluster, c)
	check(t, s.do(t.Context(), http.MethodPut, "/"+s.catalog()+"/_mapping", object{"_meta": stamp{99, noEmbedder}}, nil))
	must(s.amend(t.Context(), c.Name, func(m *manifest) error { m.Format = 99; return nil }))
	wantRefusal(t, s.Cluster, c, "have format 99")
	wantError(t, s.Remove(t.Context(), c.Name), "have format 99")
}

func TestForeignIndex(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	check(t, s.do(t.Context(), http.MethodPut, "/"+s.catalog()+"/_doc/1?refresh=true", object{"product": "kettle"}, nil))
	wantRefusal(t, s.Cluster, editions(t, 1)[0], "that lode did not make")
	if _, err := s.stampOn(t.Context(), s.chunks()); !hasType(err, missingIndex) {
		t.Errorf("an index was made beside it: %v", err)
	}
}

func TestLostIndexIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	c := editions(t, 1)[0]
	for _, index := range []string{"-catalog", "-chunks"} {
		s := newSite(t)
		publish(t, s.Cluster, c)
		check(t, s.do(t.Context(), http.MethodDelete, "/"+s.name+index, nil, nil))
		_, err := s.Publish(t.Context(), c.Publication)
		wantError(t, err, "has lost the index "+s.name+index)
	}
}

func TestPublisherStoppedWhileMakingTheIndexes(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), editions(t, 1)[0]
	for _, index := range []string{s.files(), s.catalog()} {
		_, err := s.through(t, func(x *exchange) {
			if x.request.Method == http.MethodPut && x.is(index) {
				x.hangUp()
			}
			x.pass()
		}).Publish(t.Context(), c.Publication)
		wantError(t, err, "is unavailable")
	}
	wantUsable(t, s.Cluster, c)
}

func TestServerThatIsNotOpenSearch(t *testing.T) {
	t.Parallel()
	c := editions(t, 1)[0]
	for body, status := range map[string]int{"<html>Welcome</html>": 200, "{}": 200, "null": 200, "": 200, "no such page": 404, "see the login page": 302} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}))
		wantRefusal(t, must(Open(server.URL)), c, "does not answer as OpenSearch does")
		server.Close()
	}
}

func TestTLSAndCredentials(t *testing.T) {
	s, c := newSite(t), editions(t, 1)[0]
	server := s.proxy(t, func(x *exchange) {
		user, password, _ := x.request.BasicAuth()
		path, prefixed := strings.CutPrefix(x.request.URL.Path, "/search")
		if !prefixed || strings.HasPrefix(path, "/_nodes") || strings.HasPrefix(path, "/_cluster") || path == "/" {
			t.Errorf("lode asked for %s", x.request.URL)
		}
		if x.request.URL.Path = path; user == "ann" && password == "open: sesame" || x.request.Header.Get("Authorization") == "Bearer sesame" {
			x.pass()
		} else {
			x.WriteHeader(http.StatusUnauthorized)
		}
	})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	open := func(user, password, token string) *Cluster {
		t.Setenv("LODE_REMOTE_USER", user)
		t.Setenv("LODE_REMOTE_PASSWORD", password)
		t.Setenv("LODE_REMOTE_TOKEN", token)
		return must(Open(server.URL + "/search/" + s.name))
	}
	wantRefusal(t, open("ann", "open: sesame", ""), c, "is not trusted; LODE_REMOTE_CA")

	ca := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("LODE_REMOTE_CA", ca)
	wantRefusal(t, open("", "", ""), c, "wants other credentials")
	wantRefusal(t, open("ann", "sesame", ""), c, "wants other credentials")
	wantUsable(t, open("ann", "open: sesame", ""), c)
	wantUsable(t, open("", "", "sesame\n"), c)

	plain := httptest.NewServer(nil)
	defer plain.Close()
	wantRefusal(t, must(Open("https"+strings.TrimPrefix(plain.URL, "http"))), c, "does not speak TLS")
	wantRefusal(t, must(Open(closedPort())), c, "is unavailable")
}

// Open makes no request, so none of these addresses is reached.
func TestBadAddressesAndSettings(t *testing.T) {
	const host = "https://host.invalid"
	for _, test := range []struct{ address, settings, want string }{
		{"", "", "must be like"},
		{"host.invalid:9200", "", "must be like"},
		{"ftp://host.invalid", "", "must be like"},
		{host + ",", "", "must be like"},
		{host + "?token=sesame", "", "must be like"},
		{"https://ann:sesame@host.invalid", "", "holds credentials"},
		{"https://ann:1/sesame@host.invalid", "", "holds credentials"},
		{"https://ann:1/sesame@host.invalid/lode", "", "holds credentials"},
		{host + "/a," + host + "/b", "", "different indexes"},
		{host + "/Lode", "", "cannot name"},
		{host + "/_all", "", "cannot name"},
		{host + "/a*", "", "cannot name"},
		{host + "/..", "", "cannot name"},
		{"http://host.invalid", "TOKEN=sesame", "not sent over http://"},
		{host + ",http://host.invalid", "USER=ann,PASSWORD=sesame", "not sent over http://"},
		{host, "PASSWORD=sesame", "set both"},
		{host, "TOKEN=sesame,USER=ann", "not both"},
		{host, "TOKEN=open sesame", "holds a space"},
		{host, "CA=missing.pem", "LODE_REMOTE_CA: open"},
		{host, "CA=cluster.go", "holds no certificate"},
	} {
		t.Run(test.want, func(t *testing.T) {
			for setting := range strings.SplitSeq(test.settings, ",") {
				if name, value, ok := strings.Cut(setting, "="); ok {
					t.Setenv("LODE_REMOTE_"+name, value)
				}
			}
			_, err := Open(test.address)
			if wantError(t, err, test.want); !errors.Is(err, ErrBadAddress) || strings.Contains(err.Error(), "sesame") {
				t.Errorf("%s gave %v", test.address, err)
			}
		})
	}
}

func TestOneOfTwoNodesIsDead(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), editions(t, 1)[0]
	dead, live := closedPort(), s.node+"/"+s.name
	for _, address := range []string{dead + "," + live, live + ", " + dead} {
		wantUsable(t, must(Open(address)), c)
		shared := must(Open(address))
		var searching sync.WaitGroup
		for range 8 {
			searching.Go(func() {
				if _, err := showing(t.Context(), shared, c); err != nil {
					t.Error(err)
				}
			})
		}
		searching.Wait()
	}
}

func TestOneOfTwoNodesIsSilent(t *testing.T) {
	t.Parallel()
	s, silent := newSite(t), must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	c := must(Open("https://" + silent.Addr().String() + "," + s.node + "/" + s.name))
	for range 2 { // whichever is asked first
		_, err := c.List(t.Context())
		check(t, err)
	}
}

func TestOlderClusters(t *testing.T) {
	t.Parallel()
	probe := newSite(t)
	isNew := probe.do(t.Context(), http.MethodPut, "/"+probe.chunks(), probe.definition(probe.chunks(), nil), nil) == nil
	// lacking refuses a new index that names a feature, in the words of such a cluster.
	lacking := func(feature, reason string) *Cluster {
		return newSite(t).through(t, func(x *exchange) {
			if x.request.Method != http.MethodPut || !strings.Contains(string(x.body), feature) {
				// An older cluster never derives the source, and a newer one has to be told.
				if isNew {
					x.body = []byte(strings.Replace(string(x.body), `"knn":true}`, `"knn":true,"`+derivedSource+`":false}`, 1))
				}
				x.pass()
				return
			}
			http.Error(x, `{"error": {"type": "illegal_argument_exception", "reason": "`+reason+`"}}`, http.StatusBadRequest)
		})
	}
	what := editions(t, 1)[0]
	wantUsable(t, lacking(derivedSource, "unknown setting [index.knn.derived_source.enabled] please check"), what)
	_, err := lacking(termFrequencyFilter, "Custom Analyzer [counted] failed to find filter under name [delimited_term_freq]").Publish(t.Context(), what.Publication)
	wantError(t, err, "older than OpenSearch 2.10")
}
