package telemetry

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/lode/lode/internal/parallel"
)

const (
	batchEvery = 5 * time.Second
	batchSpans = 64
	queueSpans = 4096
	// afterInterrupt is the most that the last batch may delay an exit on Ctrl-C.
	afterInterrupt = time.Second
)

// exporter sends spans in the background, so that a collector never holds up a task.
type exporter struct {
	*settings
	queue   chan message
	dropped bool
	abandon context.CancelFunc
	result  chan error
}

func startExporter(s *settings) *exporter {
	ctx, abandon := context.WithCancel(context.Background())
	e := &exporter{settings: s, queue: make(chan message, queueSpans), abandon: abandon, result: make(chan error, 1)}
	go func() { e.result <- parallel.Catch(func() error { return e.work(ctx) }) }()
	return e
}

func (e *exporter) add(span message) {
	select {
	case e.queue <- span:
	default:
		e.dropped = true
	}
}

// close waits for what is left for one timeout at most, and says if any span was lost.
func (e *exporter) close(task context.Context) error {
	defer e.abandon()
	close(e.queue)
	defer time.AfterFunc(e.timeout, e.abandon).Stop()
	defer context.AfterFunc(task, func() { time.AfterFunc(afterInterrupt, e.abandon) })()
	err := <-e.result
	if err == nil && e.dropped {
		return errors.New("it took them too slowly")
	}
	return err
}

// work returns the first failure, once the queue is closed and empty.
func (e *exporter) work(ctx context.Context) (failure error) {
	ticker := time.NewTicker(batchEvery)
	defer ticker.Stop()
	var batch []message
	for open := true; open; {
		var span message
		select {
		case span, open = <-e.queue:
			if open {
				batch = append(batch, span)
				if len(batch) < batchSpans {
					continue
				}
			}
		case <-ticker.C:
		}
		if len(batch) > 0 {
			if err := e.send(ctx, batch); failure == nil {
				failure = err
			}
		}
		batch = nil
	}
	return failure
}

func (e *exporter) send(ctx context.Context, spans []message) error {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	header, body, err := e.encode(exportRequest(e.resource, spans))
	if err != nil {
		return err
	}
	for wait := 250 * time.Millisecond; ; wait *= 2 {
		status, err := e.post(ctx, header, body)
		switch {
		case err != nil || status/100 == 2:
			return err
		case wait <= time.Second && (status == http.StatusTooManyRequests || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout):
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
			}
		}
		return fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	}
}

func (e *exporter) encode(request message) (header http.Header, body []byte, err error) {
	header = e.header.Clone()
	if e.json {
		header.Set("Content-Type", "application/json")
		body, err = json.Marshal(request)
	} else {
		header.Set("Content-Type", "application/x-protobuf")
		body = request.protobuf()
	}
	if err != nil || !e.gzip {
		return header, body, err
	}
	header.Set("Content-Encoding", "gzip")
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(body)
	err = errors.Join(err, writer.Close())
	return header, packed.Bytes(), err
}

func (e *exporter) post(ctx context.Context, header http.Header, body []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header = header
	// A redirect would take the headers, and so a key, to another host.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && ctx.Err() == nil {
		return 0, failure.Err // without the URL, which may hold a key
	} else if err != nil {
		return 0, errors.New("it did not answer in time")
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 1<<16) // only so that the connection can be used again
	return response.StatusCode, nil
}
