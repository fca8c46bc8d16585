package llm_test

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
)

// outcome is the form in which a recording says what it holds.
type outcome struct {
	Text      string        `json:"text"`
	Reasoning string        `json:"reasoning"`
	Calls     []outcomeCall `json:"tool_calls"`
	Input     int           `json:"input_tokens"`
	Output    int           `json:"output_tokens"`
	Cached    int           `json:"cached_tokens"`
	Error     string        `json:"error"`
}

type outcomeCall struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

// TestRecordingsReplay reads real responses from LODE_TEST_RECORDINGS: in
// a folder for each format, each NAME.body beside a NAME.json that describes it.
func TestRecordingsReplay(t *testing.T) {
	dir := os.Getenv("LODE_TEST_RECORDINGS")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("LODE_TEST_RECORDINGS names no folder of recorded responses")
	}
	for format, open := range formats {
		paths, _ := filepath.Glob(filepath.Join(dir, format, "*.json"))
		if len(paths) == 0 && format != "responses" { // none were recorded
			t.Errorf("no %s recordings in %s", format, dir)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { replay(t, path, open) })
		}
	}
}

func replay(t *testing.T, path string, open opener) {
	var recording struct {
		Status int
		Expect outcome
	}
	description, err1 := os.ReadFile(path)
	body, err2 := os.ReadFile(strings.TrimSuffix(path, ".json") + ".body")
	if err := errors.Join(err1, err2, json.Unmarshal(description, &recording)); err != nil {
		t.Fatal(err)
	}
	for _, piece := range []int{0, 1, 9, 300, 5000} {
		server := respond(t, recording.Status, string(body), len(body))
		cutResponses(t, piece)
		var streamed llm.Delta
		reply, err := open(server.base).Chat(t.Context(), hello, func(d llm.Delta) {
			streamed.Text += d.Text
			streamed.Reasoning += d.Reasoning
		})
		got := outcome{
			Text: reply.Text, Reasoning: reply.Reasoning, Calls: []outcomeCall{},
			Input: reply.Usage.Input, Output: reply.Usage.Output, Cached: reply.Usage.Cached,
		}
		if failure, ok := errors.AsType[*llm.Error](err); ok {
			got.Error = failure.Message
		} else if err != nil {
			t.Fatal(err)
		}
		for _, call := range reply.Calls {
			parsed := outcomeCall{Name: call.Name}
			if err := json.Unmarshal([]byte(call.Arguments), &parsed.Arguments); err != nil {
				t.Errorf("arguments %q: %v", call.Arguments, err)
			}
			got.Calls = append(got.Calls, parsed)
		}
		if !reflect.DeepEqual(got, recording.Expect) {
			t.Errorf("in pieces of up to %d:\n got %+v\nwant %+v", piece, got, recording.Expect)
		}
		if streamed.Text != got.Text || streamed.Reasoning != got.Reasoning {
			t.Errorf("streamed %+v, which is not the reply", streamed)
		}
		name := filepath.Base(path)
		for word, is := range map[string]bool{
			"rate-limit":      errors.Is(err, llm.ErrRateLimited),
			"length":          reply.CutOff && err == nil,
			"overflow":        errors.Is(err, llm.ErrOverflow),
			"tool-use-failed": errors.Is(err, llm.ErrBadCall),
			"bad-model":       errors.Is(err, llm.ErrUnknownModel),
		} {
			if is != strings.Contains(name, word) {
				t.Errorf("taken for %q: %v", word, is)
			}
		}
	}
}

// cutResponses makes each read of a body give between 1 and most bytes, or with
// 0 all there are. A server cannot, since the kernel joins its writes.
func cutResponses(t *testing.T, most int) {
	before := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = before })
	if cut, ok := before.(cutTransport); ok {
		http.DefaultTransport = cut.RoundTripper
	}
	if most > 0 {
		http.DefaultTransport = cutTransport{http.DefaultTransport, most}
	}
}

type cutTransport struct {
	http.RoundTripper
	most int
}

func (c cutTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = cutBody{response.Body, c.most, rand.New(rand.NewPCG(1, uint64(c.most)))}
	}
	return response, err
}

type cutBody struct {
	io.ReadCloser
	most   int
	random *rand.Rand
}

func (c cutBody) Read(p []byte) (int, error) {
	return c.ReadCloser.Read(p[:min(len(p), 1+c.random.IntN(c.most))])
}
