package opensearch

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/lode/lode/internal/text/textsize"
)

// errUnavailable is wrapped by errors that a later try may not meet: the cluster cannot be reached, is too busy, or lacks a shard.
var errUnavailable = errors.New("is unavailable")

// failure is OpenSearch's refusal of a request, or of one item of it.
type failure struct {
	Type, Reason string
	status       int
}

// UnmarshalJSON takes the innermost cause, and the bare text that some errors are.
func (f *failure) UnmarshalJSON(data []byte) error {
	var e struct {
		Type, Reason string
		RootCause    []struct{ Type, Reason string } `json:"root_cause"`
	}
	if json.Unmarshal(data, &e) != nil {
		return json.Unmarshal(data, &f.Reason)
	}
	f.Type, f.Reason = e.Type, e.Reason
	if len(e.RootCause) > 0 {
		f.Type, f.Reason = e.RootCause[0].Type, e.RootCause[0].Reason
	}
	return nil
}

func (f *failure) Error() string {
	return fmt.Sprintf("%s (%s)", textsize.Head(f.Reason, 300), cmp.Or(f.Type, fmt.Sprint("status ", f.status)))
}

func (f *failure) isTransient() bool {
	return f.status == http.StatusTooManyRequests || f.status >= 500
}

func hasStatus(err error, status int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == status
}

func hasType(err error, name string) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.Type == name
}

func (c *Cluster) refusal(status int, f *failure) error {
	if f == nil {
		f = &failure{Reason: http.StatusText(status)}
	}
	f.status = status
	switch {
	case f.isTransient():
		return c.unavailable(f)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s wants other credentials; set LODE_REMOTE_USER and LODE_REMOTE_PASSWORD, or LODE_REMOTE_TOKEN: %w", c.address, f)
	case f.Type == "" && (status == http.StatusNotFound || status < http.StatusBadRequest):
		return fmt.Errorf("%w: %w", c.notOpenSearch(), f)
	}
	return fmt.Errorf("%s refused the request: %w", c.address, f)
}

func (c *Cluster) notOpenSearch() error {
	return fmt.Errorf("%s does not answer as OpenSearch does", c.address)
}

func (c *Cluster) unavailable(cause error) error {
	return fmt.Errorf("%s %w: %w", c.address, errUnavailable, cause)
}

func (c *Cluster) unreachable(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s is not trusted; LODE_REMOTE_CA names the file of a certificate authority of your own: %w", c.address, untrusted.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Errorf("%s does not speak TLS", c.address)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return c.unavailable(err)
}

const missingIndex = "index_not_found_exception"
