// Package attach adds to a user's message the files that it names with @.
//
// Its names may change in any release.
package attach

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

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/picture"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// Attacher attaches files for one message.
type Attacher struct {
	Workspace *tools.Workspace
	History   session.History // lines that the model already has are not sent again
	Model     session.Choice
	Vision    bool
	Notify    func(string)
}

// attachment is a file that a task names with @.
type attachment struct {
	mention
	path    string // absolute
	size    int64
	isImage bool
}

// Attach adds to a task's entry the files that it names, with at most so many tokens of text, and fits its images.
func (a Attacher) Attach(ctx context.Context, entry *session.Entry, tokens int) error {
	files := a.attachments(entry.Text)
	texts := slices.DeleteFunc(slices.Clone(files), func(file attachment) bool { return file.isImage })
	images := slices.DeleteFunc(files, func(file attachment) bool { return !file.isImage })
	count := len(entry.Images) + len(images)
	switch {
	case len(images) > 0 && !a.Vision:
		return event.BadAttachment.Errorf("@%s is an image, and %s cannot see images: choose a model that can, or describe it in words", images[0].name, a.Model.Model)
	case count > picture.MaxCount:
		return event.BadAttachment.Errorf("the task attaches %d images, and the limit is %d", count, picture.MaxCount)
	case tokens < len(texts)*budget.MinShare:
		return event.TaskTooLong.Errorf("the task attaches %d files, and a window of %d leaves room for %d", len(texts), a.Model.Window, tokens/budget.MinShare)
	}
	share := min(tokens, picture.MaxCount*picture.Tokens) / max(count, 1) // so their parts keep to the limit too
	if err := fitPasted(entry, share); err != nil || len(images)+len(texts) == 0 {
		return err
	}
	entry.Attached = strings.TrimSpace(entry.Attached + "\n<lode>The user attached these files:</lode>")
	for _, file := range images { // a read has twice its tokens for images
		if _, err := a.attachFile(ctx, entry, file, max(share/2, budget.MinShare)); err != nil {
			return err
		}
	}
	// What a short file leaves of its share goes to the longer ones.
	slices.SortStableFunc(texts, func(x, y attachment) int {
		return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.size, y.size))
	})
	for i, file := range texts {
		used, err := a.attachFile(ctx, entry, file, max(tokens/(len(texts)-i), budget.MinShare))
		if err != nil {
			return err
		}
		tokens -= used
	}
	return nil
}

// fitPasted fits each image that came with the message into so many tokens.
func fitPasted(entry *session.Entry, tokens int) error {
	pasted := entry.Images
	entry.Images = nil
	for i, image := range pasted {
		fitted, err := picture.Fit(image.Data, tokens)
		if err != nil {
			return event.BadAttachment.Errorf("image %d of the message is %v", i+1, err)
		}
		for _, part := range fitted.Parts {
			entry.Images = append(entry.Images, llm.Image(part))
		}
		if fitted.Note != "" {
			note := fmt.Sprintf("<lode>The user pasted image %d. %s</lode>", i+1, fitted.Note)
			entry.Attached = strings.TrimSpace(entry.Attached + "\n" + note)
		}
	}
	return nil
}

// attachFile goes through the read tool, so that an attachment has the bounds
// of a read, and counts as one when the model edits the file.
func (a Attacher) attachFile(ctx context.Context, entry *session.Entry, file attachment, tokens int) (used int, err error) {
	all := a.Workspace.Tools()
	read := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == "read" })]
	arguments, _ := json.Marshal(map[string]any{"path": file.path, "start_line": file.first, "end_line": file.last, "symbol": file.symbol}) // strings and numbers
	action, err := read.Prepare(a.History.Scope(tokens, a.Vision), string(arguments))
	var output tools.Output
	if err == nil && action.Effect != tools.Looks {
		return 0, event.BadAttachment.Errorf("@%s cannot be attached: it may hold secrets. Without the @, the model can ask to read it", file.name)
	} else if err == nil {
		output, err = action.Run(ctx)
	}
	if err != nil {
		cause, _, _ := strings.Cut(strings.ReplaceAll(err.Error(), file.path, "it"), ". ") // the rest is advice for a model
		return 0, event.BadAttachment.Errorf("@%s cannot be attached: %s", file.name, cause)
	}
	entry.Attached += "\n" + output.Text
	*entry = entry.Showing(output)
	if strings.Contains(output.Text, "\n[No room for ") {
		a.Notify(fmt.Sprintf("attached only the start of %s, as there is room for %d tokens; the model can read the rest", action.Subject, tokens))
	} else {
		a.Notify("attached " + action.Subject)
	}
	return textsize.EstimateTokens(output.Text), nil
}

// attachments lists, once each, the mentions in task that name a regular file.
// The user is told of any other that seems meant to.
func (a Attacher) attachments(task string) (files []attachment) {
	seen := map[mention]bool{}
	for _, readings := range mentions(task) {
		file, found := a.findAttachment(readings)
		file.mention = cmp.Or(file.mention, readings[len(readings)-1])
		place := mention{cmp.Or(file.path, file.name), file.first, file.last, file.symbol}
		switch {
		case seen[place]:
		case found:
			files = append(files, file)
		case file.path != "":
			a.Notify(fmt.Sprintf("%s does not define %s, so the mention stays text", file.name, file.symbol))
		case isFolder(a.absolute(file.name)):
			a.Notify(fmt.Sprintf("@%s is a folder, so it stays text", file.name))
		case a.looksLikeFile(file.name):
			a.Notify(fmt.Sprintf("@%s names no file, so it stays text", file.name))
		}
		seen[place] = true
	}
	return files
}

// absolute is the path that a mention's name stands for.
func (a Attacher) absolute(name string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:])
	} else if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(a.Workspace.Root(), name)
}

// findAttachment takes the first reading that names something. Failing that, it returns any file that lacks the symbol.
func (a Attacher) findAttachment(readings []mention) (file attachment, found bool) {
	for _, m := range readings {
		path := a.absolute(m.name)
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

func (f attachment) definesSymbol() bool {
	if f.size > maxParsed {
		return false
	}
	raw, err := os.ReadFile(f.path)
	text, _, ok := textfile.Decode(raw)
	return err != nil || ok && len(chunker.Parse(f.path, text).Find(f.symbol)) > 0 // attaching it will report the error
}

// looksLikeFile tells a mistyped path from a handle, a decorator or a package's scope.
func (a Attacher) looksLikeFile(name string) bool {
	ending := strings.ToLower(filepath.Ext(name))
	if strings.Contains(name, "/") {
		return ending != "" || isFolder(filepath.Dir(a.absolute(name)))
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
	return picture.Type(start) != ""
}

// rank puts parts of files, which are as a rule short, before whole ones.
func (f attachment) rank() int {
	if f.first > 0 || f.symbol != "" {
		return 0
	}
	return 1
}
