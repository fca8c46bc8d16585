package telemetry

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/internal/httpurl"
)

const defaultTimeout = 5 * time.Second

type settings struct {
	endpoint   *url.URL
	header     http.Header
	timeout    time.Duration
	json, gzip bool
	content    bool // prompts, code and paths may be sent
	resource   []message
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// option gives an exporter's variable: that for traces, or else the general one.
func option(suffix string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix
	if variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + suffix
	}
	return name, variable(name)
}

// readSettings returns nil if the environment asks for no traces. Its errors
// repeat no value that may hold a key.
func readSettings() (*settings, error) {
	name, value := option("ENDPOINT")
	exporters := cmp.Or(strings.ToLower(variable("OTEL_TRACES_EXPORTER")), "otlp")
	if value == "" || strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || !strings.Contains(exporters, "otlp") {
		return nil, nil
	}
	endpoint, ok := httpurl.Parse(value)
	if !ok {
		return nil, fmt.Errorf("%s is not an http or https URL", name)
	}
	if name == "OTEL_EXPORTER_OTLP_ENDPOINT" {
		endpoint.Path, endpoint.RawPath = strings.TrimRight(endpoint.Path, "/")+"/v1/traces", ""
	}
	s := &settings{endpoint: endpoint, header: http.Header{}, timeout: defaultTimeout}

	name, value = option("PROTOCOL")
	s.json = value == "http/json"
	if !s.json && value != "" && value != "http/protobuf" {
		return nil, fmt.Errorf("%s is %q: use http/protobuf or http/json", name, value)
	}
	name, value = option("COMPRESSION")
	s.gzip = value == "gzip"
	if !s.gzip && value != "" && value != "none" {
		return nil, fmt.Errorf("%s is %q: use gzip or none", name, value)
	}
	if name, value = option("TIMEOUT"); value != "" {
		milliseconds, err := strconv.ParseInt(value, 10, 32)
		if err != nil || milliseconds < 1 {
			return nil, fmt.Errorf("%s is %q: give a number of milliseconds above 0", name, value)
		}
		s.timeout = time.Duration(milliseconds) * time.Millisecond
	}
	headers, err := pairs(option("HEADERS"))
	if err != nil {
		return nil, err
	}
	for key, value := range headers {
		s.header.Set(key, value)
	}
	capture := strings.ToLower(variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	s.content = slices.Contains([]string{"true", "span_only", "span_and_event"}, capture)
	s.resource, err = readResource()
	return s, err
}

func readResource() ([]message, error) {
	values, err := pairs("OTEL_RESOURCE_ATTRIBUTES", variable("OTEL_RESOURCE_ATTRIBUTES"))
	if err != nil {
		return nil, err
	}
	values["service.name"] = cmp.Or(variable("OTEL_SERVICE_NAME"), values["service.name"], "lode")
	var resource []message
	for _, key := range slices.Sorted(maps.Keys(values)) {
		resource = append(resource, attribute(key, values[key]))
	}
	return resource, nil
}

// pairs parses key=value,key=value with percent-encoded values.
func pairs(name, list string) (map[string]string, error) {
	values := map[string]string{}
	for i, pair := range strings.Split(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if key = strings.TrimSpace(key); !found || key == "" || err != nil {
			return nil, fmt.Errorf("item %d of %s is not key=value, with the value percent-encoded", i+1, name)
		}
		values[key] = value
	}
	return values, nil
}
