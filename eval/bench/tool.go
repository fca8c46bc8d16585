package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// tool is a program to time. A nil one takes no time, and its rows stay empty.
type tool struct {
	path                 string
	cacheVariable, cache string
}

func newTool(name, cacheVariable, cache string) (*tool, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	return &tool{path, cacheVariable, cache}, err
}

type timing struct {
	took      time.Duration
	peakBytes int64 // of the largest process, if it starts several
}

func (t *tool) run(dir string, args ...string) (timing, error) {
	if t == nil {
		return timing{}, nil
	}
	cmd := exec.Command(t.path, args...)
	var out, complaints bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &complaints
	if t.cache != "" {
		cmd.Env = append(os.Environ(), t.cacheVariable+"="+t.cache)
	}
	began := time.Now()
	err := cmd.Run()
	if foundNothing := cmd.ProcessState.ExitCode() == 1 && complaints.Len() == 0; err != nil && !foundNothing { // as ripgrep may
		return timing{}, fmt.Errorf("%s: %w: %s", t.path, err, complaints.String())
	}
	took, peak := time.Since(began), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return timing{took, peak}, nil
}

func (t *tool) repeat(into *[]timing, times int, dir string, args ...string) error {
	for range times {
		timing, err := t.run(dir, args...)
		if err != nil {
			return err
		}
		*into = append(*into, timing)
	}
	return nil
}

func byTime(a, b timing) int { return cmp.Compare(a.took, b.took) }

func median(timings []timing) timing {
	if len(timings) == 0 {
		return timing{}
	}
	return slices.SortedFunc(slices.Values(timings), byTime)[len(timings)/2]
}

func slowest(timings []timing) timing { return slices.MaxFunc(timings, byTime) }

// amount is a figure, and how it is written.
type amount struct {
	value float64
	text  string
}

func (t timing) time() amount {
	if t.took < time.Second {
		return amount{t.took.Seconds(), fmt.Sprintf("%d ms", t.took.Round(time.Millisecond).Milliseconds())}
	}
	return amount{t.took.Seconds(), fmt.Sprintf("%.1f s", t.took.Seconds())}
}

func (t timing) memory() amount {
	return amount{float64(t.peakBytes), fmt.Sprintf("%d MiB", t.peakBytes>>20)}
}

func disk(bytes int64) amount { return amount{float64(bytes), megabytes(bytes)} }

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// copyGoSource copies the toolchain's .go files.
func copyGoSource(to string) (files []string, bytes int64, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, 0, err
	}
	return copySource(filepath.Join(strings.TrimSpace(string(root)), "src"), to, ".go")
}

// copySource copies the files with some endings, but for test data and other projects' code.
func copySource(from, to string, endings ...string) (files []string, bytes int64, err error) {
	source := os.DirFS(from)
	err = fs.WalkDir(source, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && slices.Contains([]string{"testdata", "vendor", "node_modules"}, d.Name()):
			return fs.SkipDir
		case !d.Type().IsRegular() || !slices.Contains(endings, filepath.Ext(path)):
			return nil
		}
		content, err := fs.ReadFile(source, path)
		files, bytes = append(files, path), bytes+int64(len(content))
		return errors.Join(err, os.MkdirAll(filepath.Join(to, filepath.Dir(path)), 0o755), os.WriteFile(filepath.Join(to, path), content, 0o644))
	})
	return files, bytes, err
}

func appendLine(path string) error {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n// edited\n")
	return errors.Join(err, f.Close())
}

func sizeOf(dir string) (bytes int64) {
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
