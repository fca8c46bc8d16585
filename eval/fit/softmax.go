package main

import (
	"math"
	"slices"

	"github.com/lode/lode/rerank/features"
)

// choice is a set of rows, of which those with a gain are right.
type choice struct {
	rows   [][]float64
	gains  []float64
	weight float64
	anyOne bool // one right row is as good as all of them
}

// odds returns the model's probability for each row, what it should have been, and the loss.
func (c choice) odds(weights []float64) (given, wanted []float64, loss float64) {
	given, wanted = make([]float64, len(c.rows)), slices.Clone(c.gains)
	for i, row := range c.rows {
		given[i] = features.Dot(weights, row)
	}
	greatest := slices.Max(given)
	for i := range given {
		given[i] = math.Exp(given[i] - greatest)
	}
	normalize(given)
	if c.anyOne {
		for i := range wanted {
			wanted[i] *= given[i]
		}
		return given, wanted, -math.Log(normalize(wanted))
	}
	normalize(wanted)
	for i, share := range wanted {
		if share > 0 {
			loss -= share * math.Log(given[i])
		}
	}
	return given, wanted, loss
}

func normalize(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	for i := range values {
		values[i] /= sum
	}
	return sum
}

// fitSoftmax minimises the choices' loss plus the prior's penalty, by Newton's method.
func fitSoftmax(choices []choice, p prior) []float64 {
	objective := func(weights []float64) float64 {
		sum := totalLoss(choices, weights)
		for i, w := range weights {
			sum += p.firmness[i] / 2 * (w - p.mean[i]) * (w - p.mean[i])
		}
		return sum
	}
	weights := slices.Clone(p.mean)
	copy(weights, p.start)
	for before := objective(weights); ; {
		gradient, hessian := derivatives(choices, weights, p)
		step, after, next := solve(hessian, gradient), math.Inf(1), make([]float64, len(weights))
		for length := 1.0; !(after < before) && length > 1e-3; length /= 2 {
			for i := range next {
				next[i] = weights[i] - length*step[i]
			}
			after = objective(next)
		}
		if !(after < before) {
			return weights
		}
		if before-after < 0.05 {
			return next
		}
		weights, before = next, after
	}
}

func totalLoss(choices []choice, weights []float64) (sum float64) {
	for _, c := range choices {
		_, _, loss := c.odds(weights)
		sum += c.weight * loss
	}
	return sum
}

// derivatives fills only the lower triangle of the Hessian.
func derivatives(choices []choice, weights []float64, p prior) (gradient []float64, hessian [][]float64) {
	n := len(weights)
	gradient, hessian = make([]float64, n), make([][]float64, n)
	for i := range n {
		hessian[i] = make([]float64, n)
		gradient[i], hessian[i][i] = p.firmness[i]*(weights[i]-p.mean[i]), p.firmness[i]
	}
	mean, centred := make([]float64, n), make([]float64, n)
	for _, c := range choices {
		given, wanted, _ := c.odds(weights)
		clear(mean)
		for r, row := range c.rows {
			for i, v := range row {
				mean[i] += given[r] * v
				gradient[i] += c.weight * (given[r] - wanted[r]) * v
			}
		}
		for r, row := range c.rows {
			if given[r] < 1e-3 && len(c.rows) > 2 { // too little to change the step
				continue
			}
			for i, v := range row {
				centred[i] = v - mean[i]
				scaled := c.weight * given[r] * centred[i]
				for j, other := range centred[:i+1] {
					hessian[i][j] += scaled * other
				}
			}
		}
	}
	return gradient, hessian
}

// solve finds x in a·x = b by Cholesky's method, overwriting a.
func solve(a [][]float64, b []float64) []float64 {
	x := slices.Clone(b)
	for i := range a {
		for j := range i {
			a[i][j] = (a[i][j] - features.Dot(a[i], a[j][:j])) / a[j][j]
		}
		a[i][i] = math.Sqrt(a[i][i] - features.Dot(a[i], a[i][:i]))
		x[i] = (x[i] - features.Dot(a[i], x[:i])) / a[i][i]
	}
	for i := len(a) - 1; i >= 0; i-- {
		for j := i + 1; j < len(a); j++ {
			x[i] -= a[j][i] * x[j]
		}
		x[i] /= a[i][i]
	}
	return x
}

// fitLogistic fits choices between a row and nothing, whose first value is a constant. It sets out from start, if that is not nil.
func fitLogistic(choices []choice, size int, firmness float64, start []float64) []float64 {
	p := prior{mean: make([]float64, size), firmness: slices.Repeat([]float64{firmness}, size), start: start}
	p.firmness[0] = 0.01
	return fitSoftmax(choices, p)
}
