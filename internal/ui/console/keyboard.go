package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// pasteGap is the silence that ends a paste.
const pasteGap = 50 * time.Millisecond

// readAnswer waits for a line, and returns it with all that was pasted along
// with it. Ctrl-D, or the end of ctx, gives an empty answer.
func readAnswer(ctx context.Context, terminal *os.File) (string, error) {
	awaitLine(ctx, terminal)
	if ctx.Err() != nil {
		return "", nil
	}
	lines := make(chan string, 1)
	go func() {
		in := bufio.NewReader(terminal)
		line, err := in.ReadString('\n')
		if err != nil {
			lines <- ""
			return
		}
		more, _ := in.Peek(in.Buffered()) // cannot fail for what is buffered
		lines <- line + string(more)
	}()
	select {
	case <-ctx.Done():
		return "", nil
	case line := <-lines:
		if line == "" {
			return "", nil
		}
		rest, err := takePending(ctx, terminal)
		return line + rest, err
	}
}

// awaitLine reads nothing, so that a question which is called off does not take the answer to the next.
func awaitLine(ctx context.Context, terminal *os.File) {
	for fd := int(terminal.Fd()); ctx.Err() == nil; {
		if n, err := awaitInput(fd); !errors.Is(err, unix.EINTR) && (err != nil || n > 0) {
			return
		}
	}
}

// takePending empties the terminal's queue, an unfinished line included, and
// returns what it held.
func takePending(ctx context.Context, terminal *os.File) (string, error) {
	fd := int(terminal.Fd())
	saved, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return "", fmt.Errorf("reading the terminal: %w", err)
	}
	byKey := *saved
	byKey.Lflag &^= unix.ICANON
	byKey.Cc[unix.VMIN], byKey.Cc[unix.VTIME] = 0, 0
	if err := unix.IoctlSetTermios(fd, setTermios, &byKey); err != nil {
		return "", fmt.Errorf("reading the terminal: %w", err)
	}
	var pending []byte
	buffer := make([]byte, 4096)
	for ctx.Err() == nil {
		n, err := awaitInput(fd)
		if err == nil && n > 0 {
			n, err = unix.Read(fd, buffer)
		}
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			break
		}
		pending = append(pending, buffer[:n]...)
	}
	return string(pending), unix.IoctlSetTermios(fd, setTermios, saved)
}

// awaitInput waits for a pasteGap at most. It selects, as poll does not work on the terminals of macOS.
func awaitInput(fd int) (ready int, err error) {
	var readable unix.FdSet
	readable.Set(fd)
	gap := unix.NsecToTimeval(pasteGap.Nanoseconds())
	return unix.Select(fd+1, &readable, nil, nil, &gap)
}
