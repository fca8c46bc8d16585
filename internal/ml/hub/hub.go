// Package hub downloads model files from Hugging Face, or from the mirror that
// HF_ENDPOINT names.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const maxFileBytes = 4 << 30

// ErrNotFound means that the hub has no such model, or keeps it private.
var ErrNotFound = errors.New("no such model")

// ErrAbsent means that a model is not in the cache, and was not to be put there.
var ErrAbsent = errors.New("the model is not in the cache")

var errStalled = errors.New("the server stopped answering")

// Model is a folder of the model cache, and where its files come from.
type Model struct {
	Name  string // owner/name
	Files []File
	// Insist tries even if a recent attempt failed, and waits as long as
	// HF_HUB_DOWNLOAD_TIMEOUT says.
	Insist   bool
	ReadOnly bool // Ensure only loads
	Progress func(what string, done, total int64)
}

// File is one of a model's files.
type File struct {
	Name   string
	OrIn   string // a folder to look in, if the file is not at the top
	SHA256 string // if empty, the hub's own checksum is used where it gives one
}

// Dir is the model's folder: under LODE_MODEL_DIR, or the user's cache folder.
func (m Model) Dir() (string, error) {
	base := os.Getenv("LODE_MODEL_DIR")
	if base == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no folder for models (%w); set LODE_MODEL_DIR", err)
		}
		base = filepath.Join(cache, "lode", "models")
	}
	return filepath.Join(base, strings.ReplaceAll(m.Name, "/", "--")), nil
}

// Ensure makes load succeed. If it fails at first, Ensure downloads the files
// to Dir and calls install, one process at a time.
func (m Model) Ensure(ctx context.Context, load, install func(dir string) error) error {
	dir, err := m.Dir()
	if err != nil || load(dir) == nil {
		return err
	}
	if m.ReadOnly {
		return ErrAbsent
	}
	if Offline() {
		return fmt.Errorf("%s is not downloaded, and HF_HUB_OFFLINE is set", m.Name)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot keep %s: %w (LODE_MODEL_DIR names another folder)", m.Name, err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if load(dir) == nil {
		return nil
	}
	if err := recentFailure(dir); err != nil && !m.Insist {
		return err
	}
	began := time.Now()
	for _, f := range m.Files {
		if err := m.download(ctx, f, dir); err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			err = fmt.Errorf("cannot download %s: %w", m.Name, err)
			noteFailure(dir, err, time.Since(began))
			return err
		}
	}
	if err := install(dir); err != nil {
		return err
	}
	return load(dir)
}

// Offline reports whether the user has ruled downloads out.
func Offline() bool {
	offline := strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))
	return offline == "1" || offline == "true" || offline == "yes" || offline == "on"
}

func endpoint() string {
	return strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
}

func (m Model) stallTimeout() time.Duration {
	if seconds, err := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")); err == nil && seconds > 0 && m.Insist {
		return time.Duration(min(seconds, 3600)) * time.Second
	}
	return 10 * time.Second
}

func (m Model) download(ctx context.Context, f File, dir string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(m.stallTimeout(), func() { cancel(errStalled) })
	defer watchdog.Stop()

	response, checksum, err := get(ctx, endpoint()+"/"+m.Name+"/resolve/main/"+f.Name)
	if errors.Is(err, ErrNotFound) && f.OrIn != "" {
		response, checksum, err = get(ctx, endpoint()+"/"+m.Name+"/resolve/main/"+f.OrIn+"/"+f.Name)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	draft, err := os.Create(filepath.Join(dir, "draft"))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()

	hash, done := sha256.New(), int64(0)
	observer := writerFunc(func(p []byte) {
		watchdog.Reset(m.stallTimeout())
		done += int64(len(p))
		if m.Progress != nil && max(done, response.ContentLength) > 1<<20 {
			m.Progress("downloading "+m.Name, done, response.ContentLength)
		}
	})
	if _, err := io.Copy(io.MultiWriter(draft, hash, observer), io.LimitReader(response.Body, maxFileBytes)); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if want, got := cmp.Or(f.SHA256, checksum), hex.EncodeToString(hash.Sum(nil)); want != "" && got != want {
		return fmt.Errorf("%s has the checksum %.12s, not %.12s", f.Name, got, want)
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), filepath.Join(dir, f.Name))
}

// get also returns the SHA-256 that the hub states for a large file.
func get(ctx context.Context, address string) (response *http.Response, checksum string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	if token := os.Getenv("HF_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if response, err = http.DefaultClient.Do(request); err != nil {
		return nil, "", withoutRequestDetails(err)
	}
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		err = fmt.Errorf("%w at %s (%s)", ErrNotFound, request.URL.Host, response.Status)
	default:
		err = fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	if err != nil {
		response.Body.Close()
		return nil, "", err
	}
	for hop := response; hop != nil; hop = hop.Request.Response {
		if tag := strings.Trim(hop.Header.Get("X-Linked-Etag"), `"`); len(tag) == 2*sha256.Size {
			checksum = tag
		}
	}
	return response, checksum, nil
}

// withoutRequestDetails leaves out what Go says of the request and the name server, since every search without a network repeats it.
func withoutRequestDetails(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		causes := strings.Split(lookup.Err, ": ")
		return fmt.Errorf("cannot look up %s: %s", lookup.Name, causes[len(causes)-1])
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// failure keeps later commands from waiting on a download that just failed.
type failure struct {
	Endpoint string
	Reason   string
	NotFound bool
	RetryAt  time.Time
}

// noteFailure pauses downloads for a hundred times as long as this one wasted,
// from a minute to an hour. A refused connection costs nothing to try again.
func noteFailure(dir string, err error, wasted time.Duration) {
	if errors.Is(err, syscall.ECONNREFUSED) && wasted < 100*time.Millisecond {
		return
	}
	pause := min(max(100*wasted, time.Minute), time.Hour)
	data, _ := json.Marshal(failure{endpoint(), err.Error(), errors.Is(err, ErrNotFound), time.Now().Add(pause)})
	_ = os.WriteFile(filepath.Join(dir, "failure.json"), data, 0o644) // without it, the next command just tries again
}

func recentFailure(dir string) error {
	var f failure
	data, err := os.ReadFile(filepath.Join(dir, "failure.json"))
	if err != nil || json.Unmarshal(data, &f) != nil || f.Endpoint != endpoint() || time.Now().After(f.RetryAt) {
		return nil
	}
	return f
}

func (f failure) Error() string {
	return fmt.Sprintf("%s; `lode index` tries again at once", f.Reason)
}

func (f failure) Is(target error) bool { return f.NotFound && target == ErrNotFound }
