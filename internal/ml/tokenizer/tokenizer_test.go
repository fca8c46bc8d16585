package tokenizer_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lode/lode/internal/ml/tokenizer"
	"github.com/lode/lode/internal/testkit/testenv"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// agreesWithReference compares with ids that testdata/reference.py got from Hugging Face's tokenizers.
func agreesWithReference(t *testing.T, description, golden string) {
	v, err := tokenizer.FromJSON(read(t, description))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(read(t, golden)) {
		var want struct {
			Text string
			IDs  []int32
		}
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		tokenize := v.Text
		if filepath.Base(description) == "unigram.json" {
			tokenize = v.Word // that tokenizer has no normaliser
		}
		if got := tokenize(nil, want.Text); !slices.Equal(got, want.IDs) {
			t.Errorf("%q:\n got %v\nwant %v", want.Text, got, want.IDs)
		}
	}
}

func TestWordPiece(t *testing.T) {
	agreesWithReference(t, filepath.Join(testenv.ModelDir(t), "sentence-transformers--all-MiniLM-L6-v2", "tokenizer.json"), "testdata/wordpiece.jsonl")
}

func TestUnigram(t *testing.T) {
	agreesWithReference(t, "testdata/unigram.json", "testdata/unigram.jsonl")
}

func TestUnusableDescriptions(t *testing.T) {
	for _, description := range []string{
		``, `{}`, `{"model": {"type": "BPE"}}`,
		`{"model": {"type": "WordPiece", "vocab": {}}}`,
		`{"model": {"type": "WordPiece", "vocab": {"a": 7}}}`,
		`{"model": {"type": "Unigram", "vocab": {"a": 0}}}`,
		`{"model": {"type": "Unigram", "unk_id": 1, "vocab": [["a", 0]]}}`,
		`{"model": {"type": "Unigram", "unk_id": -1, "vocab": [["a", 0]]}}`,
	} {
		if _, err := tokenizer.FromJSON([]byte(description)); err == nil {
			t.Errorf("%s is taken", description)
		}
	}
}

func TestAStoredVocabularyMustBeWhole(t *testing.T) {
	v, err := tokenizer.FromJSON(read(t, "testdata/unigram.json"))
	if err != nil {
		t.Fatal(err)
	}
	block := v.Bytes()
	for size := range len(block) + 1 {
		if _, err := tokenizer.FromBytes(block[:size]); (err == nil) != (size == len(block)) {
			t.Errorf("%d of %d bytes: %v", size, len(block), err)
		}
	}
}
