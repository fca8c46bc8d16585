package embed

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/hub"
	"github.com/lode/lode/internal/ml/safetensors"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/internal/ml/tokenizer"
)

const weightsFile, tokenizerFile = "model.safetensors", "tokenizer.json"

// staticFolder has a model's files in one of the layouts of sentence-transformers.
const staticFolder = "0_StaticEmbedding"

// converter gives the width of a model's vectors, and each token's vector.
type converter func(weights *safetensors.File, tokens int) (width int, row func(id int) []float32, err error)

func openDefault(ctx context.Context, opts Options) (Embedder, error) {
	return openFromHub(ctx, "sentence-transformers/all-MiniLM-L6-v2", []hub.File{
		{Name: tokenizerFile, SHA256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{Name: weightsFile, SHA256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	}, opts, miniLMRows)
}

// miniLMRows makes a static model of a transformer's input table. It takes out
// the mean, narrows the rows, and weighs each down by how common its token is;
// the words are roughly in order of frequency, so Zipf's law gives that.
func miniLMRows(weights *safetensors.File, tokens int) (int, func(int) []float32, error) {
	const firstWord, smoothing, kept = 999, 1e-4, 256
	table, shape, err := weights.Floats("embeddings.word_embeddings.weight")
	if err != nil {
		return 0, nil, err
	}
	width := shape[1]
	zipf := func(id int) float64 { return 1 / float64(max(id-firstWord+2, 2)) }
	mean, zipfTotal := make([]float64, width), 0.0
	for id := firstWord; id < tokens; id++ {
		zipfTotal += zipf(id)
		for j, v := range table[id*width:][:width] {
			mean[j] += float64(v) / float64(tokens-firstWord)
		}
	}
	centred := make([]float32, len(table))
	for i, v := range table {
		centred[i] = v - float32(mean[i%width])
	}
	rows := narrow(centred, width, firstWord, kept)
	return kept, func(id int) []float32 {
		row := rows[id*kept:][:kept]
		for j := range row {
			row[j] *= float32(smoothing / (smoothing + zipf(id)/zipfTotal))
		}
		return row
	}, nil
}

// model2VecRows reads a Model2Vec table, in which tokens may share rows and
// have weights of their own.
func model2VecRows(weights *safetensors.File, tokens int) (int, func(int) []float32, error) {
	tensor := "embeddings"
	if weights.Has("embedding.weight") { // as sentence-transformers names it
		tensor = "embedding.weight"
	}
	table, shape, err := weights.Floats(tensor)
	if err != nil {
		return 0, nil, err
	}
	if len(shape) != 2 {
		return 0, nil, fmt.Errorf("the tensor %s is not a table", tensor)
	}
	rowOf, weightOf := make([]float32, tokens), make([]float32, tokens)
	for id := range tokens {
		rowOf[id], weightOf[id] = float32(id), 1
	}
	for name, into := range map[string][]float32{"mapping": rowOf, "weights": weightOf} {
		if weights.Has(name) {
			values, _, err := weights.Floats(name)
			if err != nil {
				return 0, nil, err
			}
			copy(into, values)
		}
	}
	for _, r := range rowOf {
		if !(r >= 0 && int(r) < shape[0]) {
			return 0, nil, fmt.Errorf("its %d rows do not cover its %d tokens", shape[0], tokens)
		}
	}
	row := make([]float32, shape[1])
	return len(row), func(id int) []float32 {
		for j := range row {
			row[j] = table[int(rowOf[id])*len(row)+j] * weightOf[id]
		}
		return row
	}, nil
}

func openModel2VecHub(ctx context.Context, name string, opts Options) (Embedder, error) {
	files := []hub.File{{Name: tokenizerFile, OrIn: staticFolder}, {Name: weightsFile, OrIn: staticFolder}}
	e, err := openFromHub(ctx, name, files, opts, model2VecRows)
	if errors.Is(err, hub.ErrNotFound) {
		err = fmt.Errorf("%w: there is no folder %s, and lode %w", ErrUnknown, name, err)
	}
	return e, err
}

func openFromHub(ctx context.Context, name string, files []hub.File, opts Options, rows converter) (Embedder, error) {
	var t *table
	err := hub.Model{Name: name, Files: files, Insist: opts.Insist, ReadOnly: opts.ReadOnly, Progress: opts.Progress}.Ensure(ctx,
		func(dir string) (err error) {
			t, err = readTable(dir, name)
			return err
		},
		func(dir string) error {
			defer os.Remove(filepath.Join(dir, weightsFile))
			return convert(dir, dir, rows)
		})
	if err != nil {
		return nil, err
	}
	return &static{table: t}, nil
}

// openModel2VecFolder keeps the converted table in the model cache, under a
// name that changes when the folder's files do.
func openModel2VecFolder(ctx context.Context, folder string, opts Options) (Embedder, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(folder)
	if _, err := os.Stat(filepath.Join(folder, weightsFile)); err != nil {
		if _, err := os.Stat(filepath.Join(folder, staticFolder)); err == nil {
			folder = filepath.Join(folder, staticFolder)
		}
	}
	identity := folder
	for _, file := range []string{weightsFile, tokenizerFile} {
		info, err := os.Stat(filepath.Join(folder, file))
		if err != nil {
			return nil, fmt.Errorf("%w: %s is not a Model2Vec folder, as it has no %s", ErrUnknown, folder, file)
		}
		identity += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	dir, err := hub.Model{Name: fmt.Sprintf("folder/%016x", xxhash.Sum64String(identity))}.Dir()
	if err != nil {
		return nil, err
	}
	t, err := readTable(dir, name)
	if err != nil && opts.ReadOnly {
		return nil, hub.ErrAbsent
	} else if err != nil {
		if err := errors.Join(ctx.Err(), os.MkdirAll(dir, 0o755)); err != nil {
			return nil, err
		}
		if err := convert(folder, dir, model2VecRows); err != nil {
			return nil, err
		}
		if t, err = readTable(dir, name); err != nil {
			return nil, err
		}
	}
	return &static{table: t}, nil
}

// convert writes the model in the folder from as a table in the folder to.
func convert(from, to string, rows converter) error {
	unusable := func(file string, err error) error {
		return fmt.Errorf("%w: %s is not that of a Model2Vec model: %w", ErrUnknown, filepath.Join(from, file), err)
	}
	description, err := os.ReadFile(filepath.Join(from, tokenizerFile))
	if err != nil {
		return err
	}
	vocabulary, err := tokenizer.FromJSON(description)
	if err != nil {
		return unusable(tokenizerFile, err)
	}
	data, err := mapped.Open(filepath.Join(from, weightsFile))
	if err != nil {
		return err
	}
	defer data.Close()
	weights, err := safetensors.Parse(data)
	if err != nil {
		return unusable(weightsFile, err)
	}
	width, row, err := rows(weights, vocabulary.Size())
	if err != nil {
		return unusable(weightsFile, err)
	}
	source := crc32.Update(crc32.ChecksumIEEE(append(description, tableFile...)), crc32.IEEETable, data)
	return writeTable(to, source, vocabulary, width, row)
}

// narrow projects rows of the given width onto the kept directions in which
// the rows from first on vary most. Their mean must be zero.
func narrow(rows []float32, width, first, kept int) []float32 {
	const rounds, block = 60, 1024
	covariance, part := make([]float32, width*width), make([]float32, width*width)
	columns := make([]float32, width*block)
	for some := range slices.Chunk(rows[first*width:], block*width) {
		clear(columns)
		for i, v := range some {
			columns[i%width*block+i/width] = v
		}
		simd.Products(part, columns, columns, block)
		for i, v := range part {
			covariance[i] += v
		}
	}

	// Multiplying by the covariance again and again turns any basis towards those directions.
	basis, next := slices.Clone(covariance[:kept*width]), make([]float32, kept*width)
	for range rounds {
		orthonormalize(basis, width)
		simd.Products(next, basis, covariance, width)
		basis, next = next, basis
	}
	orthonormalize(basis, width)
	narrowed := make([]float32, len(rows)/width*kept)
	for done := 0; done < len(rows)/width; done += block {
		simd.Products(narrowed[done*kept:], rows[done*width:min((done+block)*width, len(rows))], basis, width)
	}
	return narrowed
}

func orthonormalize(rows []float32, width int) {
	for i := 0; i < len(rows); i += width {
		row := rows[i:][:width]
		for earlier := range slices.Chunk(rows[:i], width) {
			var shared float32
			for j, v := range earlier {
				shared += v * row[j]
			}
			for j, v := range earlier {
				row[j] -= shared * v
			}
		}
		normalize(row)
	}
}
