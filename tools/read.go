package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve/navigate"
)

type readArgs struct {
	Path      string   `json:"path"`
	StartLine int      `json:"start_line,omitempty"`
	EndLine   int      `json:"end_line,omitempty"`
	Symbol    string   `json:"symbol,omitempty"`
	Also      []string `json:"also,omitempty"`
}

func (args readArgs) subject(path string) string {
	switch {
	case args.Symbol != "":
		return path + " " + args.Symbol
	case args.EndLine > 0:
		return fmt.Sprintf("%s:%d-%d", path, max(args.StartLine, 1), args.EndLine)
	case args.StartLine > 0:
		return fmt.Sprintf("%s:%d-", path, args.StartLine)
	}
	return path
}

// reader is the read tool: it shows a file, a part of one, a folder or an image.
type reader struct {
	tree
	index *index.Index
}

// maxReadPlaces is how many places one call may name.
const maxReadPlaces = 20

// read shares the room among the places. One that cannot be read does not keep the others from being shown.
func (r reader) read(scope Scope, args readArgs) (Action, error) {
	if named := r.placeOf(args.Path, ""); named.Path != "" && args.Symbol == "" && args.StartLine == 0 && args.EndLine == 0 {
		args.Path, args.Symbol, args.StartLine, args.EndLine = named.Path, named.Symbol, named.StartLine, named.EndLine
	}
	switch {
	case len(args.Also) == 0:
		return r.readOne(&scope, args)
	case len(args.Also) >= maxReadPlaces:
		return Action{}, fmt.Errorf("read takes up to %d places at a time", maxReadPlaces)
	}
	places := []readArgs{args}
	for _, name := range args.Also {
		places = append(places, r.placeOf(name, args.Path))
	}
	scope.Tokens = min(len(places)*scope.Tokens, max(scope.Tokens, scope.MostTokens))
	all, parts := Action{Effect: Looks}, make([]Action, len(places))
	for i, place := range places {
		part, err := r.readOne(&scope, place)
		if err != nil {
			part = Action{Subject: place.subject(place.Path), Run: func(context.Context) (Output, error) { return Output{}, err }}
		}
		if part.Effect == Reveals {
			all.Effect = Reveals
		}
		parts[i], all.Subject = part, strings.TrimPrefix(all.Subject+", "+part.Subject, ", ")
	}
	all.Run = func(ctx context.Context) (Output, error) { return runAll(ctx, parts, &scope.Tokens) }
	return all, nil
}

var placeEnding = lazyRegexp(`(?::(\d{1,9})(?:-(\d{1,9}))?|#([^/]+))$`)

// placeOf reads path, path:10-40 and path#Type.method. Without a path it is in the same file as the first place.
func (r reader) placeOf(name, first string) readArgs {
	parts := placeEnding().FindStringSubmatch(name)
	if parts == nil || exists(filepath.Join(r.dir, name)) {
		return readArgs{Path: name}
	}
	place := readArgs{Path: cmp.Or(strings.TrimSuffix(name, parts[0]), first), Symbol: parts[3]}
	place.StartLine, _ = strconv.Atoi(parts[1]) // each is empty, or a number that fits
	place.EndLine, _ = strconv.Atoi(parts[2])
	if parts[1] != "" && parts[2] == "" {
		place.StartLine, place.EndLine = max(place.StartLine-linesAroundMatch, 1), place.StartLine+linesAroundMatch
	}
	return place
}

// runAll sets each part's room, through tokens, to what the earlier ones have left, less a little for each later one.
func runAll(ctx context.Context, parts []Action, tokens *int) (Output, error) {
	all, room := Output{Status: Failed}, *tokens
	for i, part := range parts {
		*tokens = max(room-textsize.EstimateTokens(all.Text)-(len(parts)-1-i)*room/len(parts)/3, 4*hintTokens)
		output, err := part.Run(ctx)
		if err != nil {
			output.Text = "Error: " + err.Error()
		} else {
			all.Status = OK
		}
		all.Text = strings.TrimPrefix(all.Text+"\n"+output.Text, "\n")
		all.Shown, all.Sighted = append(all.Shown, output.Shown...), append(all.Sighted, output.Sighted...)
		all.Images = append(all.Images, output.Images...)
	}
	return all, ctx.Err()
}

// readOne goes by the scope as it is when the action runs.
func (r reader) readOne(scope *Scope, args readArgs) (Action, error) {
	if r.isPublished(args.Path) {
		return r.readPublished(*scope, args), nil
	}
	if folder, ok := r.folder(args.Path); ok {
		return r.readFolder(*scope, folder, args)
	}
	if isImageName(args.Path) {
		return r.readImage(*scope, args.Path)
	}
	f, err := r.open(args.Path)
	if err != nil && r.holdsImage(args.Path) {
		return r.readImage(*scope, args.Path)
	} else if err != nil {
		return Action{}, err
	}
	action := Action{Effect: Looks, Subject: args.subject(f.path)}
	if f.secret() {
		action.Effect = Reveals
		scope.Secrets.Learn(f.path, f.text) // a few of its lines may not show what they are
	}
	action.Run = func(context.Context) (Output, error) {
		l := listing{hint: r.hint, file: f, lines: textfile.Lines(f.text), scope: *scope}
		output, err := l.show(args)
		if err == nil {
			output.Sighted = []Sighting{scope.sight(f)}
		}
		return output, err
	}
	return action, nil
}

func (r reader) readPublished(scope Scope, args readArgs) Action {
	return Action{Effect: Looks, Subject: args.subject(args.Path), Run: func(ctx context.Context) (Output, error) {
		name, text, err := r.team.Read(ctx, args.Path)
		if err != nil {
			return Output{}, err
		}
		noHint := func(_, _ string) string { return "" } // grep does not reach it
		l := listing{hint: noHint, file: file{path: name.Place(name.Path), text: text}, lines: textfile.Lines(text), scope: scope}
		return l.show(args)
	}}
}

// readFolder gives a folder's map, or its entries if the index has nothing there.
func (r reader) readFolder(scope Scope, folder string, args readArgs) (Action, error) {
	if args.Symbol != "" {
		return Action{}, fmt.Errorf("%s is a folder%s", folder, r.hint("search", ". Use search with symbol to find a definition"))
	}
	return Action{Effect: Looks, Subject: folder, Run: func(ctx context.Context) (Output, error) {
		tokens := min(scope.Tokens, maxSearchTokens)
		outline, err := navigate.OutlineOf(ctx, r.index, folder, tokens-hintTokens)
		switch {
		case err != nil && !errors.Is(err, navigate.ErrBadPlace):
			return Output{}, err
		case outline.Text == "":
			return r.listFolder(folder, tokens)
		}
		return success(outline.Text + "[Main symbols only. For more, read a file or a subfolder" + r.hint("find", "; find lists every file") + ".]"), nil
	}}, nil
}
