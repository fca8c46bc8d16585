package jobs

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lode/lode/tools/shell"
)

// maxOutput is how many bytes are kept of the end of a job's output.
const maxOutput = 1 << 20

// log is that end.
type log struct {
	mu      sync.Mutex
	kept    []byte
	dropped int // bytes before kept
	read    int // bytes that the model has had, or missed
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = append(l.kept, p...)
	if len(l.kept) > 2*maxOutput {
		extra := len(l.kept) - maxOutput
		l.kept, l.dropped = append(l.kept[:0], l.kept[extra:]...), l.dropped+extra
	}
	return len(p), nil
}

// whole is how much of kept can be shown while more may come. It stops short of an unfinished line or PEM block,
// because a secret that is cut in two is not known for one.
func (l *log) whole() int {
	const longestBlock = 16 << 10
	end := bytes.LastIndexByte(l.kept, '\n') + 1
	from := max(end-longestBlock, 0)
	if begin := bytes.LastIndex(l.kept[from:end], []byte("-----BEGIN ")); begin > bytes.LastIndex(l.kept[from:end], []byte("-----END ")) {
		return bytes.LastIndexByte(l.kept[:from+begin], '\n') + 1
	}
	return end
}

// lines gives the output from an offset on, and where that ends.
func (l *log) lines(from int, ended bool) (text string, end int) {
	start, end := max(from-l.dropped, len(l.kept)-maxOutput, 0), len(l.kept)
	if !ended {
		end = l.whole()
	}
	if end <= start {
		return "", from
	}
	part := l.kept[start:end]
	if l.dropped+start > from {
		_, part, _ = bytes.Cut(part, []byte("\n"))
		text = fmt.Sprintf("[%d bytes left out]\n", l.dropped+end-len(part)-from)
	}
	return text + shell.Plain(string(part)), l.dropped + end
}

// Output is all that is kept of what the job has printed. Its secrets are not masked.
func (j *Job) Output() string {
	j.output.mu.Lock()
	defer j.output.mu.Unlock()
	text, _ := j.output.lines(0, !j.Running())
	return text
}

// Report gives the job's state, and what it has printed since the last report. Its secrets are not masked.
func (j *Job) Report() (info Info, text string) {
	info = j.Info()
	j.endReported.Store(!info.Running)
	j.output.mu.Lock()
	defer j.output.mu.Unlock()
	text, j.output.read = j.output.lines(j.output.read, !info.Running)
	return info, text
}

// EndUnreported reports whether the job has ended since the last report.
func (j *Job) EndUnreported() bool { return !j.Running() && !j.endReported.Load() }

// unread counts the bytes of whole lines that a report would give.
func (l *log) unread() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(l.dropped+l.whole()-l.read, 0)
}

const (
	tick = 100 * time.Millisecond
	// Output comes in bursts. One is over after quiet, and is not waited for beyond longestBurst.
	quiet, longestBurst = time.Second, 3 * time.Second
)

// Await returns when the job has ended, has begun to listen on a port or has a burst of unread output, or after limit.
func (j *Job) Await(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var first, latest time.Time
	for size, ports, listens := 0, len(j.addresses()), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-j.done:
			return
		case <-time.After(tick):
		}
		if now := j.output.unread(); now > size {
			if size, latest = now, time.Now(); first.IsZero() {
				first = latest
			}
		}
		if listens || size > 0 && (time.Since(latest) > quiet || time.Since(first) > longestBurst) {
			return
		}
		listens = len(j.addresses()) > ports // it gets one more tick to say so
	}
}
