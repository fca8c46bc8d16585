package main

import (
	"math"
	"math/rand/v2"
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestFitFindsTheWeightsThatMadeTheChoices(t *testing.T) {
	random, truth := rand.New(rand.NewPCG(1, 2)), []float64{2, -1, 0}
	var choices []choice
	for range 4000 {
		c := choice{weight: 1, gains: []float64{1, 1, 1, 1}}
		for range c.gains {
			c.rows = append(c.rows, []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
		}
		odds, _, _ := c.odds(truth)
		clear(c.gains)
		picked := 0
		for left := random.Float64() - odds[0]; left > 0; left -= odds[picked] {
			picked++
		}
		c.gains[picked] = 1
		choices = append(choices, c)
	}
	for i, got := range fitSoftmax(choices, prior{mean: []float64{0, 0, 0}, firmness: []float64{1, 1, 1}}) {
		if math.Abs(got-truth[i]) > 0.1 {
			t.Errorf("weight %d: got %.2f, want %.0f", i, got, truth[i])
		}
	}
}
