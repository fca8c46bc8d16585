package web

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lode/lode/internal/ui/web/preview"
	"github.com/lode/lode/tools/jobs"
)

const maxPreviews = 16

// previews has a proxy for each server that the user has looked at. Past maxPreviews, the least recently opened one ends.
type previews struct {
	pagePort string // lode's own

	mu   sync.Mutex
	open []openPreview // the most recent last
}

// openPreview stays with its kind of server. If it went over from a job that has ended to the same port of the host,
// the job's page could read whatever listens there.
type openPreview struct {
	*preview.Proxy
	target preview.Target
	jobs   *jobs.Set // nil for the host
	end    context.CancelFunc
}

type previewRequest struct {
	Address string `json:"address"`
}

type previewView struct {
	URL     string `json:"url"`     // for a frame or a tab; it holds the preview's key
	Address string `json:"address"` // the one asked for, in full
}

func (ps *previews) show(r request, body previewRequest) (any, error) {
	target, path, err := preview.Parse(body.Address)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	wanted := openPreview{target: target}
	listens := func(job jobs.Info) bool { return slices.Contains(job.Ports, target.Port) }
	if set := r.chat.Jobs(); set != nil && slices.ContainsFunc(set.List(), listens) {
		wanted.jobs = set
	} else if ps.isOwn(target.Port) {
		return nil, badRequest("port %d is lode's own: give that of your development server", target.Port)
	}
	conn, err := wanted.dial(r.Context())
	if err != nil {
		return nil, failure(http.StatusBadGateway, "nothing listens on %s: start the server, and reload", target)
	}
	_ = conn.Close() // it was only a probe
	proxy, err := ps.proxy(wanted)
	if err != nil {
		return nil, err
	}
	host, _, _ := strings.Cut(r.Host, ":")
	return previewView{proxy.Entry(host, path), target.String() + path}, nil
}

func (p openPreview) dial(ctx context.Context) (net.Conn, error) {
	if p.jobs != nil {
		return p.jobs.Dial(ctx, p.target.Port)
	}
	return p.target.Dial(ctx)
}

func (ps *previews) isOwn(port int) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return strconv.Itoa(port) == ps.pagePort || slices.ContainsFunc(ps.open, func(p openPreview) bool { return p.Port == port })
}

func (ps *previews) proxy(wanted openPreview) (_ *preview.Proxy, err error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if i := slices.IndexFunc(ps.open, func(p openPreview) bool { return p.target == wanted.target && p.jobs == wanted.jobs }); i >= 0 {
		wanted = ps.open[i]
		ps.open = slices.Delete(ps.open, i, i+1)
	} else {
		life, end := context.WithCancel(context.Background())
		wanted.end = end
		if wanted.Proxy, err = preview.Start(life, wanted.target, wanted.dial, ps.pagePort); err != nil {
			end()
			return nil, err
		}
	}
	ps.open = append(ps.open, wanted)
	if len(ps.open) > maxPreviews {
		ps.open[0].end()
		ps.open = ps.open[1:]
	}
	return wanted.Proxy, nil
}

func (ps *previews) closeAll() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.open {
		p.end()
	}
}
