package telemetry

import (
	"crypto/rand"
	"time"
)

// The kinds of span, and the status code of one that failed.
const kindInternal, kindClient, statusError enum = 1, 3, 2

type span struct {
	id, parent id
	name       string
	kind       enum
	start      time.Time
	attributes []message
	failure    string // the type of the error, if it failed
}

func newID(size int) id {
	bytes := make(id, size)
	rand.Read(bytes)
	return bytes
}

func (s *span) set(attributes ...message) { s.attributes = append(s.attributes, attributes...) }

// finish is the Span message of s, which ends now.
func (s *span) finish(trace id) message {
	var status message
	if s.failure != "" {
		s.set(attribute("error.type", s.failure))
		status = message{{2, "message", s.failure}, {3, "code", statusError}}
	}
	start := s.start.UnixNano()
	return message{
		{1, "traceId", trace},
		{2, "spanId", s.id},
		{4, "parentSpanId", s.parent},
		{5, "name", s.name},
		{6, "kind", s.kind},
		{7, "startTimeUnixNano", nanos(start)},
		{8, "endTimeUnixNano", nanos(start + int64(time.Since(s.start)))},
		{9, "attributes", s.attributes},
		{15, "status", status},
	}
}
