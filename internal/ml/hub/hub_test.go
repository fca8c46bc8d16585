package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

var (
	weights  = strings.Repeat("w", 2<<20)
	checksum = fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))
	model    = Model{Name: "owner/name", Files: []File{{Name: "weights", SHA256: checksum}}}
)

func serveWeights(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
	fmt.Fprint(w, weights)
}

// serve makes handler the hub, with an empty model folder, and counts its requests.
func serve(t *testing.T, handler http.HandlerFunc) *atomic.Int32 {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{"HF_ENDPOINT": server.URL + "/", "LODE_MODEL_DIR": t.TempDir(), "HF_HUB_OFFLINE": "", "HF_TOKEN": ""} {
		t.Setenv(name, value)
	}
	return &requests
}

func ensure(ctx context.Context, m Model) error {
	return m.Ensure(ctx, func(dir string) error {
		_, err := os.Stat(filepath.Join(dir, "weights"))
		return err
	}, func(string) error { return nil })
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

func TestOneDownloadServesEveryone(t *testing.T) {
	requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/owner/name/resolve/main/weights" {
			t.Errorf("asked for %s", r.URL)
		}
		serveWeights(w, r)
	})
	var last [2]int64
	m := model
	m.Progress = func(_ string, done, total int64) { last = [2]int64{done, total} }
	var users sync.WaitGroup
	for range 3 {
		users.Go(func() {
			if err := ensure(t.Context(), m); err != nil {
				t.Error(err)
			}
		})
	}
	users.Wait()
	if requests.Load() != 1 || last != [2]int64{2 << 20, 2 << 20} {
		t.Errorf("%d requests, progress %v", requests.Load(), last)
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	if err := ensure(t.Context(), m); err != nil {
		t.Errorf("offline: %v", err)
	}
}

func TestAFailureIsNotWaitedForTwice(t *testing.T) {
	for phrase, fail := range map[string]http.HandlerFunc{
		"checksum":       func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>sign in</html>") },
		"503":            func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"no such model":  http.NotFound,
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
		"stopped answering": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, weights[:1<<16])
			<-r.Context().Done()
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			var mended atomic.Bool
			requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if mended.Load() {
					serveWeights(w, r)
				} else {
					fail(w, r)
				}
			})
			insisting := model
			insisting.Insist = true
			t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
			wantError(t, ensure(t.Context(), insisting), phrase)

			err := ensure(t.Context(), model)
			if wantError(t, err, phrase); requests.Load() != 1 || errors.Is(err, ErrNotFound) != (phrase == "no such model") {
				t.Errorf("%d requests, %v", requests.Load(), err)
			}
			mended.Store(true)
			t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "")
			if err := ensure(t.Context(), insisting); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnotherEndpointIsTriedAtOnce(t *testing.T) {
	serve(t, http.NotFound)
	wantError(t, ensure(t.Context(), model), "404")
	dir := os.Getenv("LODE_MODEL_DIR")
	serve(t, serveWeights)
	t.Setenv("LODE_MODEL_DIR", dir)
	if err := ensure(t.Context(), model); err != nil {
		t.Error(err)
	}
}

func TestTheHubsOwnChecksumIsUsed(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/storage" {
			fmt.Fprint(w, "other weights")
			return
		}
		w.Header().Set("X-Linked-Etag", `"`+checksum+`"`)
		http.Redirect(w, r, "/storage", http.StatusFound)
	})
	wantError(t, ensure(t.Context(), Model{Name: "owner/name", Files: []File{{Name: "weights"}}}), "checksum")
}

func TestOfflineAsksNobody(t *testing.T) {
	requests := serve(t, serveWeights)
	t.Setenv("HF_HUB_OFFLINE", "True")
	if wantError(t, ensure(t.Context(), model), "HF_HUB_OFFLINE"); requests.Load() != 0 {
		t.Error("the hub was asked")
	}
}

func TestAMissingNetworkIsToldPlainly(t *testing.T) {
	lookup := &net.DNSError{Name: "hub.example", Server: "192.0.2.1:53", Err: "dial udp 192.0.2.1:53: connect: network is unreachable"}
	err := withoutRequestDetails(&url.Error{Op: "Get", URL: "https://hub.example/weights", Err: &net.OpError{Op: "dial", Net: "tcp", Err: lookup}})
	if want := "cannot look up hub.example: network is unreachable"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestAFolderThatCannotBeMadeNamesItsVariable(t *testing.T) {
	serve(t, serveWeights)
	t.Setenv("LODE_MODEL_DIR", os.DevNull)
	wantError(t, ensure(t.Context(), model), "LODE_MODEL_DIR")
}

func TestAnInterruptionIsNoFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			serveWeights(w, r)
			return
		}
		cancel()
		<-r.Context().Done()
	})
	if err := ensure(ctx, model); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := ensure(t.Context(), model); err != nil {
		t.Error(err)
	}
}
