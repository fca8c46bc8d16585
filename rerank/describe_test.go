package rerank

import (
	"strings"
	"testing"

	"github.com/lode/lode/rerank/features"
)

func TestEveryFeatureIsDescribed(t *testing.T) {
	count := 0
	for prefix, names := range map[string][]string{"file.": append(features.FileNames(), "model"), "piece.": features.PieceNames()} {
		for _, name := range names {
			if count++; Describe(prefix+name) == prefix+name {
				t.Errorf("%s%s has no description", prefix, name)
			}
		}
	}
	if rows := strings.Count(descriptions, "\t"); rows != count {
		t.Errorf("there are %d descriptions of %d features", rows, count)
	}
}
