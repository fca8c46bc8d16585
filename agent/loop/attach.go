package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// maxImages is the most that one task can attach.
const maxImages = 20

// attachment is a file that a task names with @.
type attachment struct {
	mention
	path    string // absolute
	size    int64
	isImage bool
}

// attach adds to a task's entry the files that it names, with at most so many tokens of text.
func (r *run) attach(ctx context.Context, entry *session.Entry, tokens int) error {
	files := r.attachments(entry.Text)
	texts := slices.DeleteFunc(slices.Clone(files), func(file attachment) bool { return file.isImage })
	images := slices.DeleteFunc(files, func(file attachment) bool { return !file.isImage })
	switch {
	case len(images)+len(texts) == 0:
		return nil
	case len(images) > 0 && !r.config.Model.Vision:
		return stopf(BadAttachment, "@%s is an image, and %s cannot see images: choose a model that can, or describe it in words", images[0].name, r.config.Model.Model)
	case len(images) > maxImages:
		return stopf(BadAttachment, "the task attaches %d images, and the limit is %d", len(images), maxImages)
	case tokens < len(texts)*minShare:
		return stopf(TaskTooLong, "the task attaches %d files, and a window of %d leaves room for %d", len(texts), r.config.Model.Window, tokens/minShare)
	}
	entry.Attached = prompt("attached", nil)
	for _, file := range images {
		if _, err := r.attachFile(ctx, entry, file, minShare); err != nil {
			return err
		}
	}
	// What a short file leaves of its share goes to the longer ones.
	slices.SortStableFunc(texts, func(a, b attachment) int {
		return cmp.Or(cmp.Compare(min(b.first+len(b.symbol), 1), min(a.first+len(a.symbol), 1)), cmp.Compare(a.size, b.size))
	})
	for i, file := range texts {
		used, err := r.attachFile(ctx, entry, file, max(tokens/(len(texts)-i), minShare))
		if err != nil {
			return err
		}
		tokens -= used
	}
	return nil
}

// attachFile goes through the read tool, so that an attachment has the bounds
// of a read, and counts as one when the model edits the file.
func (r *run) attachFile(ctx context.Context, entry *session.Entry, file attachment, tokens int) (used int, err error) {
	all := r.config.Workspace.Tools()
	read := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == "read" })]
	arguments, _ := json.Marshal(map[string]any{"path": file.path, "start_line": file.first, "end_line": file.last, "symbol": file.symbol}) // strings and numbers
	action, err := read.Prepare(r.scope(tokens), string(arguments))
	var output tools.Output
	if err == nil && action.Effect != tools.Looks {
		return 0, stopf(BadAttachment, "@%s cannot be attached: it may hold secrets. Without the @, the model can ask to read it", file.name)
	} else if err == nil {
		output, err = action.Run(ctx)
	}
	if err != nil {
		cause, _, _ := strings.Cut(strings.ReplaceAll(err.Error(), file.path, "it"), ". ") // the rest is advice for a model
		return 0, stopf(BadAttachment, "@%s cannot be attached: %s", file.name, cause)
	}
	entry.Attached += "\n" + output.Text
	*entry = showing(*entry, output)
	if strings.Contains(output.Text, "\n[No room for ") {
		r.notify(fmt.Sprintf("attached only the start of %s, as there is room for %d tokens; the model can read the rest", action.Subject, tokens))
	} else {
		r.notify("attached " + action.Subject)
	}
	return textsize.EstimateTokens(output.Text), nil
}

// attachments lists, once each, the mentions in task that name a regular file.
// The user is told of any other that seems meant to.
func (r *run) attachments(task string) (files []attachment) {
	seen := map[mention]bool{}
	for _, readings := range mentions(task) {
		file, found := r.findAttachment(readings)
		file.mention = cmp.Or(file.mention, readings[len(readings)-1])
		place := mention{cmp.Or(file.path, file.name), file.first, file.last, file.symbol}
		switch {
		case seen[place]:
		case found:
			files = append(files, file)
		case file.path != "":
			r.notify(fmt.Sprintf("%s does not define %s, so the mention stays text", file.name, file.symbol))
		case isFolder(r.absolute(file.name)):
			r.notify(fmt.Sprintf("@%s is a folder, so it stays text", file.name))
		case r.looksLikeFile(file.name):
			r.notify(fmt.Sprintf("@%s names no file, so it stays text", file.name))
		}
		seen[place] = true
	}
	return files
}

// absolute is the path that a mention's name stands for.
func (r *run) absolute(name string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:])
	} else if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(r.config.Workspace.Root(), name)
}

// findAttachment takes the first reading that names something. Failing that, it returns any file that lacks the symbol.
func (r *run) findAttachment(readings []mention) (file attachment, found bool) {
	for _, m := range readings {
		path := r.absolute(m.name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			if file = (attachment{m, path, info.Size(), isImageFile(path)}); m.symbol == "" || file.definesSymbol() {
				return file, true
			}
		}
	}
	return file, false
}

// maxParsed is above the size of any file whose symbols are indexed.
const maxParsed = 16 << 20

func (a attachment) definesSymbol() bool {
	if a.size > maxParsed {
		return false
	}
	raw, err := os.ReadFile(a.path)
	text, _, ok := textfile.Decode(raw)
	return err != nil || ok && len(chunker.Parse(a.path, text).Find(a.symbol)) > 0 // attaching it will report the error
}

// looksLikeFile tells a mistyped path from a handle, a decorator or a package's scope.
func (r *run) looksLikeFile(name string) bool {
	ending := strings.ToLower(filepath.Ext(name))
	if strings.Contains(name, "/") {
		return ending != "" || isFolder(filepath.Dir(r.absolute(name)))
	}
	return ending != "" && chunker.LanguageOf(name, nil) != chunker.LanguageOf("", nil) ||
		slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".txt", ".log", ".csv"}, ending)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isImageFile(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false // reading it will say why
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 512))
	return tools.ImageType(start) != ""
}
