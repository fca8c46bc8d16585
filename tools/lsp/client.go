package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

// maxOpen is how many files stay open from one check to the next.
const maxOpen = 24

// client is one run of a server. One goroutine uses it at a time.
type client struct {
	connection
	server *server
	root   string

	version int
	open    map[string]string // the text that the server has, by URI
	recent  []string          // the paths of those, the last used last
	listed  map[string]uint64 // the project's files as the server last heard of them, with their stamps

	pushes sync.Map // the latest push for each URI
	loaded atomic.Bool
}

type push struct {
	URI         string
	Version     int
	Diagnostics []diagnostic
}

type diagnostic struct {
	Range    struct{ Start struct{ Line int } }
	Severity int
	Message  string
}

const errorSeverity = 1

// start runs the program until life ends. running counts it meanwhile.
func start(life context.Context, s *server, program string, config Config, running *sync.WaitGroup) *client {
	c := &client{server: s, root: config.Root, open: map[string]string{}}
	c.life, c.stop = context.WithCancelCause(life)
	process, err := config.Start(c.life, append([]string{program}, s.args...))
	if err != nil {
		c.out = io.Discard
		c.stop(err)
		return c
	}
	c.out = process
	running.Go(func() {
		defer process.Close()
		if err := c.listen(process, c.notified); !errors.Is(err, io.EOF) {
			c.stop(fmt.Errorf("its output is not the protocol: %s", textsize.Clip(err.Error(), 200)))
		}
		result, err := process.Wait()
		said := textsize.Clip(textfile.FirstLine(strings.TrimSpace(result.Output)), 200)
		c.stop(cmp.Or(err, fmt.Errorf("it keeps ending (exit %d): %s", result.ExitCode, cmp.Or(said, "it gave no reason"))))
	})
	return c
}

func (c *client) initialize() error {
	folder := object{"uri": c.uri(""), "name": filepath.Base(c.root)}
	err := c.call(c.life, "initialize", object{
		"processId": nil, "rootUri": folder["uri"], "workspaceFolders": []object{folder}, "initializationOptions": c.server.options,
		"capabilities": object{
			"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}},
			"textDocument": object{
				"publishDiagnostics": object{"versionSupport": true}, "diagnostic": object{"dynamicRegistration": true},
			},
			"experimental": object{"serverStatusNotification": true},
		},
	}, nil)
	if err == nil {
		c.notify("initialized", object{})
	}
	return err
}

func (c *client) uri(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.Join(c.root, path)}).String()
}

func (c *client) notified(m message) {
	var params struct {
		push
		Quiescent bool
	}
	if json.Unmarshal(m.Params, &params) != nil {
		return
	}
	switch m.Method {
	case "textDocument/publishDiagnostics":
		if parsed, err := url.Parse(params.URI); err == nil { // servers differ in what they escape
			c.pushes.Store((&url.URL{Scheme: "file", Path: parsed.Path}).String(), params.push)
		}
	case "experimental/serverStatus":
		c.loaded.Store(params.Quiescent)
	}
}

// follow tells the server of all that has changed on disk, by whatever hand.
func (c *client) follow(entries []files.Entry) {
	const created, changed, deleted = 1, 2, 3
	var events []object
	now := make(map[string]uint64, len(entries))
	for _, e := range entries {
		now[e.Path] = e.Stamp
		if stamp, known := c.listed[e.Path]; !known && c.listed != nil {
			events = append(events, object{"uri": c.uri(e.Path), "type": created})
		} else if known && (stamp != e.Stamp || stamp == 0 && e.Skip == files.Indexable) {
			events = append(events, object{"uri": c.uri(e.Path), "type": changed})
		}
	}
	for path := range c.listed {
		if _, there := now[path]; !there {
			events = append(events, object{"uri": c.uri(path), "type": deleted})
		}
	}
	c.listed = now
	for i, path := range slices.Backward(slices.Clone(c.recent)) {
		if text, ok := read(c.root, path); ok && len(c.recent) <= maxOpen+i {
			c.change(c.uri(path), text, false)
		} else {
			c.close(path)
		}
	}
	if events != nil {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
}

// read gives the text of a file in the project, if it has one.
func read(root, path string) (string, bool) {
	raw, err := files.Folder(root).Read(path)
	text, _, isText := textfile.Decode(raw)
	return string(text), err == nil && isText
}

// show has the server take text for the file's content, whatever is on disk.
func (c *client) show(path, text string) {
	uri := c.uri(path)
	c.recent = append(slices.DeleteFunc(c.recent, func(p string) bool { return p == path }), path)
	if _, isOpen := c.open[uri]; isOpen {
		c.change(uri, text, false)
		return
	}
	c.version++
	c.open[uri] = text
	language := c.server.languages[filepath.Ext(path)]
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": uri, "languageId": language, "version": c.version, "text": text}})
}

// change with force has the file checked again even if its text is the same.
func (c *client) change(uri, text string, force bool) {
	if c.open[uri] == text && !force {
		return
	}
	c.version++
	c.open[uri] = text
	c.notify("textDocument/didChange", object{
		"textDocument": object{"uri": uri, "version": c.version}, "contentChanges": []object{{"text": text}},
		"forceRebuild": force, // clangd's own
	})
}

func (c *client) close(path string) {
	c.recent = slices.DeleteFunc(c.recent, func(p string) bool { return p == path })
	delete(c.open, c.uri(path))
	c.notify("textDocument/didClose", object{"textDocument": object{"uri": c.uri(path)}})
}

// await looks every few milliseconds until done says so, or the time is up.
func (c *client) await(ctx context.Context, limit time.Duration, done func() bool) error {
	for end := time.Now().Add(limit); !done(); time.Sleep(3 * time.Millisecond) {
		if err := errors.Join(ctx.Err(), context.Cause(c.life)); err != nil {
			return err
		} else if time.Now().After(end) {
			return &refusal{Message: "it has nothing to say of the file"}
		}
	}
	return nil
}

// pushed gives the file a new version, and waits for the push that names it. None comes for a file that is outside
// the build, so a request that needs the same work tells how long to wait.
func (c *client) pushed(ctx context.Context, uri string) ([]diagnostic, error) {
	c.change(uri, c.open[uri], true)
	start := object{"textDocument": object{"uri": uri}, "position": object{"line": 0, "character": 0}}
	if err := c.call(ctx, "textDocument/hover", start, nil); err != nil {
		return nil, err
	}
	var latest push
	err := c.await(ctx, 3*time.Second, func() bool {
		stored, _ := c.pushes.Load(uri)
		latest, _ = stored.(push)
		return latest.Version == c.version
	})
	return latest.Diagnostics, err
}

// pulled asks in the protocol's own way.
func (c *client) pulled(ctx context.Context, uri string) ([]diagnostic, error) {
	const modified, cancelled = -32801, -32802 // the server wants to be asked again
	for tries := 1; ; tries++ {
		var report struct{ Items []diagnostic }
		err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": uri}}, &report)
		if r, ok := errors.AsType[*refusal](err); !ok || r.Code != modified && r.Code != cancelled || tries == 5 {
			return report.Items, err
		}
	}
}

// pulledOnceLoaded is for a server that finds no errors until it has read the project.
func (c *client) pulledOnceLoaded(ctx context.Context, uri string) ([]diagnostic, error) {
	if err := c.await(ctx, patience, c.loaded.Load); err != nil {
		return nil, err
	}
	return c.pulled(ctx, uri)
}

// fromTSServer asks the compiler behind typescript-language-server, whose own pushes name no version.
func (c *client) fromTSServer(ctx context.Context, uri string) (all []diagnostic, err error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Body []struct {
				Start          struct{ Line int }
				Text, Category string
			}
		}
		command := object{"command": "typescript.tsserverRequest", "arguments": []any{request, object{"file": uri}}}
		if err := c.call(ctx, "workspace/executeCommand", command, &response); err != nil {
			return nil, err
		}
		for _, found := range response.Body {
			if found.Category == "error" {
				d := diagnostic{Severity: errorSeverity, Message: found.Text}
				d.Range.Start.Line = found.Start.Line - 1
				all = append(all, d)
			}
		}
	}
	return all, nil
}
