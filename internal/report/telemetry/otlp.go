package telemetry

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
)

// message is an OTLP message, which can be written in either encoding.
type message []field

// field has the number and the JSON name that the OTLP schema gives it. Its
// value is a string, bool, int64, float64, enum, id, nanos, message or []message.
type field struct {
	number uint64
	name   string
	value  any
}

type (
	enum  uint64
	id    []byte
	nanos uint64
)

// Protocol Buffers' wire types.
const varint, fixed64, delimited = 0, 1, 2

func (m message) protobuf() []byte {
	var out []byte
	for _, f := range m {
		tag := func(wireType uint64) []byte { return binary.AppendUvarint(out, f.number<<3|wireType) }
		data := func(data []byte) []byte {
			return append(binary.AppendUvarint(tag(delimited), uint64(len(data))), data...)
		}
		switch v := f.value.(type) {
		case string:
			out = data([]byte(strings.ToValidUTF8(v, "\uFFFD"))) // a decoder refuses the whole batch otherwise
		case bool:
			var bit byte
			if v {
				bit = 1
			}
			out = append(tag(varint), bit)
		case int64:
			out = binary.AppendUvarint(tag(varint), uint64(v))
		case enum:
			out = binary.AppendUvarint(tag(varint), uint64(v))
		case float64:
			out = binary.LittleEndian.AppendUint64(tag(fixed64), math.Float64bits(v))
		case nanos:
			out = binary.LittleEndian.AppendUint64(tag(fixed64), uint64(v))
		case id:
			out = data(v)
		case message:
			out = data(v.protobuf())
		case []message:
			for _, element := range v {
				out = data(element.protobuf())
			}
		}
	}
	return out
}

// MarshalJSON follows OTLP: ids are hexadecimal, and 64-bit numbers are strings.
func (m message) MarshalJSON() ([]byte, error) {
	object := map[string]any{}
	for _, f := range m {
		switch v := f.value.(type) {
		case id:
			object[f.name] = hex.EncodeToString(v)
		case int64, nanos:
			object[f.name] = fmt.Sprint(v)
		default:
			object[f.name] = v
		}
	}
	return json.Marshal(object)
}

// attribute is a KeyValue.
func attribute[V string | bool | int | float64](key string, value V) message {
	var f field
	switch v := any(value).(type) {
	case string:
		f = field{1, "stringValue", v}
	case bool:
		f = field{2, "boolValue", v}
	case int:
		f = field{3, "intValue", int64(v)}
	case float64:
		f = field{4, "doubleValue", v}
	}
	return message{{1, "key", key}, {2, "value", message{f}}}
}

// exportRequest is an ExportTraceServiceRequest.
func exportRequest(resource, spans []message) message {
	scope := message{{1, "scope", message{{1, "name", "lode"}}}, {2, "spans", spans}}
	return message{{1, "resourceSpans", []message{{
		{1, "resource", message{{1, "attributes", resource}}},
		{2, "scopeSpans", []message{scope}},
	}}}}
}

// The kinds of span, and the status code of one that failed.
const kindInternal, kindClient, statusError enum = 1, 3, 2

type span struct {
	id, parent id
	name       string
	kind       enum
	start      time.Time
	length     time.Duration // if it ended before it is finished
	attributes []message
	failure    string // the type of the error, if it failed
}

func newID(size int) id {
	bytes := make(id, size)
	rand.Read(bytes)
	return bytes
}

func (s *span) set(attributes ...message) { s.attributes = append(s.attributes, attributes...) }

// finish is the Span message of s, which ends now unless it has a length.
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
		{8, "endTimeUnixNano", nanos(start + int64(cmp.Or(s.length, time.Since(s.start))))},
		{9, "attributes", s.attributes},
		{15, "status", status},
	}
}
