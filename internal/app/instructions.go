package app

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"syscall"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

const (
	// Instructions are paid for in every request, so together they get an
	// eighth of the window, up to maxInstructionTokens.
	maxInstructionTokens = 32000
	maxInstructionBytes  = 1 << 20
)

var instructionNames = []string{"AGENTS.md", "CLAUDE.md"}

// instructionFile is an AGENTS.md or a CLAUDE.md.
type instructionFile struct {
	label  string // what the model and the user are told that it is
	text   string
	tokens int
}

// instructions joins the user's files and the project's, the most general first.
func instructions(root string, home string, options AgentOptions) string {
	notify := func(format string, args ...any) { options.Emit(event.Notice{Text: fmt.Sprintf(format, args...)}) }
	var files []*instructionFile
	add := func(label, text string, err error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			notify("%s is not used: %s", label, cmp.Or(errors.Unwrap(err), err))
		}
		if err == nil && !onlyPoints(text) && !slices.ContainsFunc(files, func(f *instructionFile) bool { return f.text == text }) {
			files = append(files, &instructionFile{label, text, textsize.EstimateTokens(text)})
		}
	}
	for _, name := range instructionNames {
		text, err := readInstructions(filepath.Join(home, name)) // the user's own links may lead anywhere
		add("the user's own "+name, text, err)
	}
	folders := config.Folders(root)
	for i, folder := range folders {
		for _, name := range instructionNames {
			text, err := readProjectInstructions(folders[0], filepath.Join(folder, name))
			add(strings.Repeat("../", len(folders)-1-i)+name, text, err)
		}
	}

	// What a short file leaves of its share goes to the longer ones.
	room := min(options.Model.Window/8, maxInstructionTokens)
	for i, f := range slices.SortedStableFunc(slices.Values(files), func(a, b *instructionFile) int { return a.tokens - b.tokens }) {
		share := room / (len(files) - i)
		if f.tokens > share {
			notify("%s is about %d tokens, and only its first %d are used with a window of %d", f.label, f.tokens, share, options.Model.Window)
			kept := firstTokens(f.text, share)
			f.text = fmt.Sprintf("%s\n[No room for the rest, from line %d.]", strings.TrimSuffix(kept, "\n"), strings.Count(kept, "\n")+1)
		}
		room -= min(f.tokens, share)
	}
	var parts []string
	for _, f := range files {
		parts = append(parts, fmt.Sprintf("<lode>From %s:</lode>\n%s", f.label, f.text))
	}
	return strings.Join(parts, "\n\n")
}

// readProjectInstructions keeps a repository from using a link to put the
// user's other files into a request.
func readProjectInstructions(top, path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	relative, inside := disk.Below(top, resolved)
	if !inside {
		return "", errors.New("it is a link that leaves the project")
	}
	if files.IsSecret(relative, nil) || slices.Contains(strings.Split(strings.ToLower(relative), "/"), ".git") {
		return "", errors.New("it is a link to a file that may hold secrets")
	}
	return readInstructions(resolved)
}

func readInstructions(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not be waited on
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	raw, err := io.ReadAll(io.LimitReader(f, maxInstructionBytes+1))
	if err != nil {
		return "", err
	}
	if len(raw) > maxInstructionBytes {
		return "", errors.New("it is larger than the limit of 1 MiB")
	}
	text, _, ok := textfile.Decode(raw)
	if !ok {
		return "", errors.New("it is not text")
	}
	return string(bytes.TrimRight(files.HideKeys(text), " \t\n")), nil
}

// onlyPoints reports whether text is empty, or just names the file beside it, which is read anyway.
func onlyPoints(text string) bool {
	text = strings.TrimLeft(strings.TrimSpace(text), "@./")
	return text == "" || slices.Contains(instructionNames, text)
}

// firstTokens cuts text at the end of a line, unless that would waste half of the room.
func firstTokens(text string, tokens int) string {
	end := sort.Search(len(text), func(n int) bool { return textsize.EstimateTokens(text[:n+1]) > tokens })
	if line := strings.LastIndexByte(text[:end], '\n') + 1; line > end/2 {
		end = line
	}
	return textsize.Head(text, end)
}
