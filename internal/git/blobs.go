package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// Blobs reads file contents through one git process, which starts at the first read.
type Blobs struct {
	repository string
	mu         sync.Mutex
	cmd        *exec.Cmd
	in         io.WriteCloser
	out        *bufio.Reader
}

// NewBlobs returns a reader that the caller must close.
func NewBlobs(repository string) *Blobs { return &Blobs{repository: repository} }

func (b *Blobs) start() error {
	cmd := command(context.Background(), b.repository, "cat-file", "--batch=%(objectsize)")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd, b.in, b.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

// Read returns the blob with the given id.
func (b *Blobs) Read(id string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cmd == nil {
		if err := b.start(); err != nil {
			return nil, err
		}
	}
	if _, err := fmt.Fprintln(b.in, id); err != nil {
		return nil, err
	}
	header, err := b.out.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var size int
	if _, err := fmt.Sscanf(header, "%d\n", &size); err != nil {
		return nil, fmt.Errorf("%s lacks the blob %s", b.repository, id)
	}
	content := make([]byte, size+1) // a newline follows
	_, err = io.ReadFull(b.out, content)
	return content[:size], err
}

// Close ends the process.
func (b *Blobs) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cmd != nil {
		b.in.Close()
		_ = b.cmd.Wait() // every read has reported its own failure
		b.cmd = nil
	}
}
