package opensearch

import (
	"bytes"
	"compress/flate"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

const sample = `// Retries the failing HTTPRequests, naïvely: 海象の牙, sha256, x86_64.
int parseURL_v2(char *MAX_SIZE) { return MAX_SIZE[0]; }
Flags operator|(Flags a, Flags b) { return a; }
`

func sampleContent() *content {
	c := &content{Text: sample, Outline: chunker.Parse("a.cpp", []byte(sample)), NamedBy: 2}
	for range c.Outline.Chunks {
		c.addVector([]float32{0.6, -0.8})
	}
	return c
}

// Published documents are never made again, so a lode that analyses text otherwise would miss them in silence.
func TestFormatPinsWhatIsStored(t *testing.T) {
	r := ref{newFileID(digest("zoo", "a.cpp", uint64(7)), 3), "zoo", "cpp", "netUtils/retrying_client.cpp"}
	file, chunks, err := documentsOf(new(counter), r, sampleContent())
	check(t, err)
	sorted := func(terms string) string {
		return strings.Join(slices.Sorted(slices.Values(strings.Fields(terms))), " ")
	}
	c := &Cluster{name: "lode"}
	definitions := lines(nil).with(c.definition(c.catalog(), nil), c.definition(c.files(), nil), c.definition(c.chunks(), nil))
	got := []string{
		fmt.Sprint("format ", format), file.Ref, sorted(file.Body), sorted(file.Names), sorted(file.PathTerms),
		fmt.Sprint(chunks[0].Vector), fmt.Sprintf("%.6x", sha256.Sum256(definitions)),
	}
	want := []string{
		"format 1",
		"8b95cf6b38e7fe01e31a24d1.3\nzoo\ncpp\nnetUtils/retrying_client.cpp",
		"char fail flag|3 http httprequest int maxsiz|2 max|2 naiv oper pars parseurlv2 request retri return|2 sha256 size|2 the url v2 x86 x8664 の の牙 海 海象 牙 象 象の",
		"=operator¦ =parseurlv2 oper pars url v2",
		"client net netutil retri retryingcli util",
		"[95 -127]",
		"591ba2f52b5b",
	}
	if !slices.Equal(got, want) {
		t.Errorf("what is stored has changed; raise format, and then pin this:\n%#v", got)
	}
}

func TestCounterForgets(t *testing.T) {
	var c counter
	text := strings.Repeat(" ", maxRemembered/2) + "walrus"
	for i, wantEmpty := range []bool{false, true, false} {
		var terms []string
		c.Count("", text, chunker.File{Chunks: []chunker.Chunk{{End: len(text)}}}, func(_ int, _ index.Field, term string, _ int) { terms = append(terms, term) })
		if empty := reflect.ValueOf(c.terms).IsZero(); empty != wantEmpty || len(terms) != 1 {
			t.Errorf("after text %d, with the terms %q, empty is %t", i, terms, empty)
		}
	}
}

// holder is a source of one file.
type holder struct {
	view
	*content
}

func (h *holder) Use(ctx context.Context, use func(context.Context, retrieve.View) error) error {
	return use(ctx, h)
}

func (h *holder) Rank(_ context.Context, q *retrieve.Query) ([]retrieve.Arm, error) {
	q.Corpus = retrieve.Corpus{Files: 1, Chunks: 1, ChunkBody: 1, Body: 1, Names: 1, Path: 1}
	return []retrieve.Arm{{Name: retrieve.FileArm, Weight: 1, Files: []retrieve.FileRef{{Path: "a.cpp", Language: "cpp"}}}}, nil
}

func (h *holder) Describe(_ context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	for _, c := range candidates {
		h.describe(c, h.content)
		count(c, h.content, q, map[string]int32{q.Terms[0].Text: 0})
	}
	return nil
}

// Whatever is accepted must be safe to search. The input is taken before compression, where a change tells.
func FuzzDecodeContent(f *testing.F) {
	for _, damage := range []func(*content){
		func(*content) {},
		func(c *content) { c.Text = "short" },
		func(c *content) { c.Outline.Symbols = nil },
		func(c *content) {
			c.Outline.Symbols[0] = chunker.Symbol{Kind: chunker.Function, Line: 1 << 40, EndLine: -1, Depth: -1}
		},
		func(c *content) { c.Outline.Chunks = nil },
		func(c *content) { c.Vectors = []byte{1} },
	} {
		c := sampleContent()
		damage(c)
		f.Add(must(io.ReadAll(flate.NewReader(bytes.NewReader(must(c.encode()))))))
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		var packed bytes.Buffer
		w := must(flate.NewWriter(&packed, flate.HuffmanOnly))
		must(w.Write(plain))
		check(t, w.Close())
		c, err := decodeContent(packed.Bytes())
		if err != nil {
			return
		}
		searcher := retrieve.Searcher{Source: &holder{view{vector: []float32{1, 0}}, c}, Reranker: rerank.Features{}}
		for _, r := range must(searcher.Search(t.Context(), retrieve.Request{Query: "parse the URL flags"})) {
			if !strings.Contains(c.Text, r.Text) || r.StartLine < 1 || r.EndLine < r.StartLine {
				t.Errorf("found %+v in %q", r, c.Text)
			}
		}
	})
}

func TestIsPlace(t *testing.T) {
	for text, want := range map[string]bool{
		"zoo:a.go": true, "team/zoo@abc1234:a b/c.go": true, "zoo@abc1234:404": true,
		"a.go": false, "a.go:12": false, "a.go:12-20": false, "a.go:12:3": false, "zoo:": false, "zoo@abc1234:": false, "zoo@main:a.go": false, "/zoo:a.go": false, "../zoo:a.go": false,
	} {
		if IsPlace(text) != want {
			t.Errorf("IsPlace(%q) is %t", text, !want)
		}
	}
}

func FuzzParsePlace(f *testing.F) {
	for _, text := range []string{"team/zoo@abc1234:a/b.go", "zoo:../../etc", "a.go:12", "zoo@1:2", "zoo:a:b@c", "zoo:\xff\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, ok := parsePlace(text)
		if !ok {
			return
		}
		if path.Clean("/"+p.path) != "/"+p.path {
			t.Errorf("%q has the path %q", text, p.path)
		}
		p.commit = "abc1234"
		if again, ok := parsePlace(retrieve.Origin{Repo: p.repo, Commit: p.commit}.Place(p.path)); !ok || again != p {
			t.Errorf("%+v is read back as %+v", p, again)
		}
		if r := (ref{"id.1", p.repo, "go", p.path}); parseRef(strings.ToValidUTF8(r.String(), "?")) != r {
			t.Errorf("%+v does not survive as a ref", r)
		}
	})
}
