// Package bert runs a cross-encoder of the shape of MiniLM-L6 on the processor.
package bert

import (
	"errors"
	"fmt"
	"math"

	"github.com/lode/lode/internal/ml/safetensors"
	"github.com/lode/lode/internal/ml/simd"
)

// The shape of MiniLM-L6.
const (
	hidden    = 384
	heads     = 12
	headWidth = hidden / heads
	depth     = 6
)

// Network is a BERT encoder with a head that gives one score. Matrices hold a row for each token.
type Network struct {
	words, positions, tokenTypes []float32
	norm                         affine
	layers                       [depth]layer
	pooler, classifier           affine
}

type layer struct {
	query, key, value, mix, mixNorm affine
	widen, narrow, narrowNorm       affine
}

// affine is the weights of a linear layer, or of a normalisation.
type affine struct{ weight, bias []float32 }

// New takes the weights from file, and may point into it.
func New(file *safetensors.File) (*Network, error) {
	var failure error
	tensor := func(name string) []float32 {
		values, _, err := file.Floats(name)
		failure = errors.Join(failure, err)
		return values
	}
	pair := func(name string) affine { return affine{tensor(name + ".weight"), tensor(name + ".bias")} }
	b := &Network{
		words: tensor("bert.embeddings.word_embeddings.weight"), positions: tensor("bert.embeddings.position_embeddings.weight"),
		tokenTypes: tensor("bert.embeddings.token_type_embeddings.weight"), norm: pair("bert.embeddings.LayerNorm"),
		pooler: pair("bert.pooler.dense"), classifier: pair("classifier"),
	}
	for i := range b.layers {
		part := func(name string) affine { return pair(fmt.Sprintf("bert.encoder.layer.%d.%s", i, name)) }
		b.layers[i] = layer{
			part("attention.self.query"), part("attention.self.key"), part("attention.self.value"), part("attention.output.dense"),
			part("attention.output.LayerNorm"), part("intermediate.dense"), part("output.dense"), part("output.LayerNorm"),
		}
	}
	if failure != nil {
		return nil, failure
	}
	return b, nil
}

// Score runs a pair whose second half begins at the token numbered split.
func (b *Network) Score(ids []int32, split int) float32 {
	x := make([]float32, len(ids)*hidden)
	for i, id := range ids {
		half := min(i/split, 1)
		for j := range hidden {
			x[i*hidden+j] = b.words[int(id)*hidden+j] + b.positions[i*hidden+j] + b.tokenTypes[half*hidden+j]
		}
	}
	b.norm.normalize(x, nil)
	for i, l := range b.layers {
		if i == depth-1 { // only the first token is read from here on
			x = l.run(x[:hidden], x)
		} else {
			x = l.run(x, x)
		}
	}
	pooled := b.pooler.apply(x)
	for i, v := range pooled {
		pooled[i] = float32(math.Tanh(float64(v)))
	}
	return b.classifier.apply(pooled)[0]
}

// run gives the next state of the tokens x, which attend to all.
func (l *layer) run(x, all []float32) []float32 {
	mixed := l.mix.apply(attend(l.query.apply(x), l.key.apply(all), l.value.apply(all)))
	l.mixNorm.normalize(mixed, x)
	wide := l.widen.apply(mixed)
	for i, v := range wide {
		wide[i] = gelu(v)
	}
	out := l.narrow.apply(wide)
	l.narrowNorm.normalize(out, mixed)
	return out
}

func attend(queries, keys, values []float32) []float32 {
	asking, tokens := len(queries)/hidden, len(keys)/hidden
	padded := simd.Padded(tokens)
	q, k, transposed := make([]float32, asking*headWidth), make([]float32, padded*headWidth), make([]float32, headWidth*padded)
	attention, mixed, out := make([]float32, asking*padded), make([]float32, asking*headWidth), make([]float32, len(queries))
	for head := range heads {
		for t := range tokens {
			at := t*hidden + head*headWidth
			if t < asking {
				copy(q[t*headWidth:][:headWidth], queries[at:])
			}
			copy(k[t*headWidth:][:headWidth], keys[at:])
			for j, v := range values[at:][:headWidth] {
				transposed[j*padded+t] = v
			}
		}
		simd.Products(attention, q, k, headWidth)
		for t := range asking {
			softmax(attention[t*padded:][:tokens], float32(1/math.Sqrt(headWidth)))
		}
		simd.Products(mixed, attention, transposed, padded)
		for t := range asking {
			copy(out[t*hidden+head*headWidth:][:headWidth], mixed[t*headWidth:])
		}
	}
	return out
}

func softmax(row []float32, scale float32) {
	greatest, sum := row[0], float32(0)
	for _, v := range row {
		if v > greatest {
			greatest = v
		}
	}
	for i, v := range row {
		row[i] = exp((v - greatest) * scale)
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}

// exp is for x <= 0, and good to about 1e-6. It and gelu are called fifty
// million times a query, where package math would take as long as the products.
func exp(x float32) float32 {
	if x < -80 {
		return 0
	}
	twos := int32(x*math.Log2E - 0.5)
	r := x - float32(twos)*math.Ln2
	series := 1 + r*(1+r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720))))))
	return series * math.Float32frombits(uint32(twos+127)<<23)
}

// gelu takes the normal distribution's tail from Abramowitz and Stegun's formula 7.1.26.
func gelu(x float32) float32 {
	size := math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
	t := 1 / (1 + 0.3275911/math.Sqrt2*size)
	tail := t * (0.254829592 + t*(-0.284496736+t*(1.421413741+t*(-1.453152027+t*1.061405429)))) * exp(-x*x/2)
	return (x + size - size*tail) / 2
}

// apply is the linear layer.
func (a affine) apply(x []float32) []float32 {
	width := len(a.weight) / len(a.bias)
	out := make([]float32, len(x)/width*len(a.bias))
	simd.Products(out, x, a.weight, width)
	for row := out; len(row) > 0; row = row[len(a.bias):] {
		for j, bias := range a.bias {
			row[j] += bias
		}
	}
	return out
}

// normalize adds residual, which may be nil, to x, and then normalises each token.
func (a affine) normalize(x, residual []float32) {
	for i, v := range residual {
		x[i] += v
	}
	for ; len(x) > 0; x = x[hidden:] {
		var mean, variance float32
		for _, v := range x[:hidden] {
			mean += v / hidden
		}
		for _, v := range x[:hidden] {
			variance += (v - mean) * (v - mean) / hidden
		}
		scale := float32(1 / math.Sqrt(float64(variance)+1e-12))
		for j, v := range x[:hidden] {
			x[j] = (v-mean)*scale*a.weight[j] + a.bias[j]
		}
	}
}
