// Package opensearch publishes commits to an OpenSearch cluster, and searches
// all that a team has published there as a [retrieve.Source].
//
// Every repository shares three indexes: NAME-files and NAME-chunks hold
// documents that never change, and NAME-catalog holds each repository's
// manifest, which says which of them count.
//
// A repository has at most [files.MaxFiles] files. A publication holds the name
// of each in memory, and one that replaces many lists them in the manifest until
// they are deleted, which slows the searches that meet the repository meanwhile.
//
// Its names may change in any release.
package opensearch

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"

	"github.com/lode/lode/internal/httpurl"
)

// Cluster is lode's indexes on a cluster. It is safe for concurrent use.
type Cluster struct {
	address string // to show
	name    string // that the indexes' names start with
	client  *opensearchtransport.Client
}

// ErrBadAddress is wrapped by errors in the address or in the variables that go with it.
var ErrBadAddress = errors.New("cannot use the cluster")

const connectTimeout = 2 * time.Second

// Open makes no request. address is one or more nodes, with commas between. The
// last part of its path names the indexes; the rest is a proxy's.
func Open(address string) (*Cluster, error) {
	c := &Cluster{address: address}
	nodes, err := c.parse(address)
	config := opensearchtransport.Config{
		URLs: nodes, MaxRetries: len(nodes), RetryOnStatus: []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout},
		EnableRetryOnTimeout: len(nodes) > 1, // a machine that is off does not even refuse
		// Only the nodes that the user named are asked, and for nothing that needs the right to monitor them.
		NodeStatsInterval: -1, MaxRetryClusterHealth: -1, HealthCheck: opensearchtransport.NoOpHealthCheck,
	}
	if err == nil {
		config.Header, err = credentials(nodes)
	}
	if err == nil {
		config.Transport, err = transport()
	}
	if err == nil {
		c.client, err = opensearchtransport.New(config)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadAddress, err)
	}
	runtime.AddCleanup(c, func(client *opensearchtransport.Client) { _ = client.Close() }, c.client)
	return c, nil
}

func (c *Cluster) parse(address string) (nodes []*url.URL, err error) {
	if strings.Contains(address, "@") { // wherever it stands, as a password may hold a slash or a comma
		return nil, errors.New("its address holds credentials, which would be shown and stored; set LODE_REMOTE_USER and LODE_REMOTE_PASSWORD instead")
	}
	for text := range strings.SplitSeq(address, ",") {
		node, ok := httpurl.Parse(strings.TrimSpace(text))
		if !ok || node.RawQuery != "" || node.Fragment != "" {
			return nil, errors.New("its address must be like https://HOST:9200 or https://HOST:9200/NAME, with commas between nodes")
		}
		proxy, name := path.Split(strings.TrimRight(node.Path, "/"))
		if name != "" && c.name != "" && name != c.name {
			return nil, fmt.Errorf("its nodes name different indexes: %q and %q", c.name, name)
		} else if name != "" {
			c.name = name
		}
		node.Path, node.RawPath = strings.TrimRight(proxy, "/"), ""
		nodes = append(nodes, node)
	}
	if c.name == "" {
		c.name = "lode"
	}
	if len(c.name) > 100 || strings.Trim(c.name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" || c.name[0] == '-' || c.name[0] == '_' {
		return nil, fmt.Errorf("%q cannot name its indexes: use up to 100 lower-case letters, digits, - and _, a letter or digit first", c.name)
	}
	return nodes, nil
}

func credentials(nodes []*url.URL) (http.Header, error) {
	user, password, token := os.Getenv("LODE_REMOTE_USER"), os.Getenv("LODE_REMOTE_PASSWORD"), strings.TrimSpace(os.Getenv("LODE_REMOTE_TOKEN"))
	switch {
	case user+password+token == "":
		return nil, nil
	case slices.ContainsFunc(nodes, isExposed):
		return nil, errors.New("credentials are not sent over http:// to another machine; use https://")
	case token != "" && user+password != "":
		return nil, errors.New("set either LODE_REMOTE_TOKEN or LODE_REMOTE_USER and LODE_REMOTE_PASSWORD, not both")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("LODE_REMOTE_TOKEN holds a space or a character that no token has")
	case token != "":
		return http.Header{"Authorization": {"Bearer " + token}}, nil
	case user == "" || password == "":
		return nil, errors.New("set both LODE_REMOTE_USER and LODE_REMOTE_PASSWORD, or neither")
	}
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))}}, nil
}

func isExposed(node *url.URL) bool {
	return node.Scheme == "http" && !httpurl.IsLoopback(node)
}

func transport() (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if file := os.Getenv("LODE_REMOTE_CA"); file != "" {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("LODE_REMOTE_CA: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("LODE_REMOTE_CA: %s holds no certificate in PEM form", file)
		}
	}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: 2 * connectTimeout,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
		DisableCompression: true, // most of a reply is compressed already
	}, nil
}
