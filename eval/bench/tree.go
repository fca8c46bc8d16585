package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// copyGoSource copies the toolchain's .go files, but for those in testdata and vendor.
func copyGoSource(to string) (files []string, bytes int64, err error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, 0, err
	}
	source := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	err = fs.WalkDir(source, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (d.Name() == "testdata" || d.Name() == "vendor"):
			return fs.SkipDir
		case d.IsDir() || !strings.HasSuffix(path, ".go"):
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
