package llm

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Wire is what it takes, beside a [Request], to make its body again, with the
// hash of the body that was sent. It holds no credentials.
type Wire struct {
	Format    string   `json:"format"`  // ollama, openai, responses or anthropic
	Address   string   `json:"address"` // without user, password and query
	Name      string   `json:"name"`
	Dialect   Dialect  `json:"dialect,omitempty"`
	Thinking  Thinking `json:"thinking,omitempty"`
	Adaptive  bool     `json:"adaptive,omitempty"`
	NoSummary bool     `json:"no_summary,omitempty"`
	NoCarry   bool     `json:"no_carry,omitempty"`
	MaxOutput int      `json:"max_output,omitempty"`
	Window    int      `json:"window,omitempty"`
	Blind     bool     `json:"blind,omitempty"`      // images were left out
	MaxImages int      `json:"max_images,omitempty"` // images were repaired, or left out to keep to this number
	SHA256    string   `json:"sha256"`
	Bytes     int      `json:"bytes"`
}

// Body encodes req as this release would for the model that w describes.
func (w Wire) Body(req Request) ([]byte, error) {
	base, err := url.Parse(w.Address)
	if err != nil {
		return nil, err
	}
	if w.Blind {
		req = withoutImages(req)
	}
	if w.MaxImages > 0 {
		req, _ = fitImages(req, w.MaxImages)
	}
	seals := newSealer(origin(base, w.Name), req)
	switch w.Format {
	case "openai":
		return encode(OpenAI{BaseURL: base, Name: w.Name, Dialect: w.Dialect, Thinking: w.Thinking, MaxOutput: w.MaxOutput}.request(req, seals))
	case "responses":
		return encode(Responses{
			BaseURL: base, Name: w.Name, Thinking: w.Thinking, NoSummary: w.NoSummary, NoCarry: w.NoCarry, MaxOutput: w.MaxOutput,
		}.request(req))
	case "anthropic":
		return encode(Anthropic{Name: w.Name, Thinking: w.Thinking, Adaptive: w.Adaptive, MaxOutput: w.MaxOutput}.request(req, seals))
	case "ollama":
		chat, err := Ollama{BaseURL: base, Name: w.Name, Window: w.Window, Thinking: w.Thinking}.request(req)
		if err != nil {
			return nil, err
		}
		return json.Marshal(chat) // as its client does
	}
	return nil, fmt.Errorf("this lode does not know the format %.40q", w.Format)
}

// Matches reports whether body is the one that was sent.
func (w Wire) Matches(body []byte) bool { return w.SHA256 == fmt.Sprintf("%x", sha256.Sum256(body)) }

func encode(body any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return encoded.Bytes(), err
}

// note hashes the first body that the transport is handed, whoever encoded it.
func (x *exchange) note(request *http.Request) {
	if x.wire.SHA256 != "" || request.GetBody == nil {
		return
	}
	body, err := request.GetBody()
	if err != nil {
		return
	}
	defer body.Close()
	sum := sha256.New()
	size, _ := io.Copy(sum, body) // it is in memory
	address := url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}
	if len(x.key) >= minKey {
		address.Path = strings.ReplaceAll(address.Path, x.key, "KEY")
	}
	x.wire.Address, x.wire.SHA256, x.wire.Bytes = address.String(), fmt.Sprintf("%x", sum.Sum(nil)), int(size)
}

// sent is nil if no body reached the transport.
func (x *exchange) sent() *Wire {
	if x.wire.SHA256 == "" {
		return nil
	}
	return new(x.wire)
}
