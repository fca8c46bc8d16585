package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

const (
	// resultTokens is the budget of a tool that is given none. Several roots share a call's budget.
	resultTokens = 8000
	maxErrorSize = 4000
)

// call reports every failure in its result, where the model can read it.
func (s *server) call(ctx context.Context, req *mcp.CallToolRequest, o offer) *mcp.CallToolResult {
	if question := s.askForRoots(req); question != nil {
		return question
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	name, path, arguments, err := splitArguments(req.Params.Arguments)
	if err != nil {
		return resultOf(failure(err))
	}
	dirs, err := s.folders(ctx, req)
	if err == nil {
		dirs, err = choose(dirs, name, path, o.everyRoot && path == "")
	}
	if err != nil {
		return resultOf(failure(err))
	}

	beat := startHeartbeat(ctx, req)
	defer beat.stop()
	deadline := time.Now().Add(s.Patience)
	var among []*root
	opened, faults := map[string]*root{}, map[string]error{}
	for _, dir := range dirs {
		opened[dir], faults[dir] = s.root(dir)
		if faults[dir] == nil {
			among = append(among, opened[dir])
		}
	}
	in := func(dir string) tools.Output {
		r, err := opened[dir], faults[dir]
		if errors.Is(err, index.ErrBadRoot) {
			return failure(fmt.Errorf("%w. The user can name a project by starting the server as `lode mcp -C DIR`", err))
		} else if err != nil {
			return failure(err)
		}
		return r.audit.Serve(o.Name, arguments, func(begin func(tools.Action)) (output tools.Output) {
			work := func(ctx context.Context) (tools.Output, error) { return o.run(ctx, r, arguments, among, begin) }
			if o.usesIndex {
				action, _ := o.Prepare(tools.Scope{}, arguments) // work reports what is wrong with them
				begin(action)
				beat.follow(&r.progress)
				output, err = s.withIndex(ctx, r, deadline, work)
			} else {
				output, err = work(ctx)
			}
			if err != nil {
				output = failure(err)
			}
			output.Text = r.toolbox.secrets.Mask(output.Text)
			return output
		})
	}
	if len(dirs) == 1 {
		return resultOf(in(dirs[0]))
	}
	all := tools.Output{Status: tools.Failed}
	for _, dir := range dirs {
		output := in(dir)
		all.Text += "# In " + dir + "\n" + output.Text + "\n\n"
		if output.Status == tools.OK {
			all.Status = tools.OK
		}
	}
	return resultOf(all)
}

// splitArguments takes out root, which is the server's argument and not the tool's.
func splitArguments(raw json.RawMessage) (root, path, rest string, err error) {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return "", "", "", errors.New("the arguments are not one JSON object")
	}
	if value, ok := given["root"]; ok && json.Unmarshal(value, &root) != nil {
		return "", "", "", errors.New("root must be a string")
	}
	delete(given, "root")
	_ = json.Unmarshal(given["path"], &path) // the tool says what is wrong with it
	encoded, err := json.Marshal(given)
	return root, path, string(encoded), err
}

// withIndex runs work when the index is free. If the caller has to leave while
// files are being indexed, that goes on, so the next call finds it done.
func (s *server) withIndex(ctx context.Context, r *root, deadline time.Time, work func(context.Context) (tools.Output, error)) (tools.Output, error) {
	late := time.NewTimer(max(time.Until(deadline), time.Second))
	defer late.Stop()
	tooLate := func() error {
		return fmt.Errorf("the index of %s is not ready (%s). That goes on: call again in a little while, and use other tools meanwhile", r.dir, &r.progress)
	}
	select {
	case r.turn <- struct{}{}:
	case <-late.C:
		return tools.Output{}, tooLate()
	case <-ctx.Done():
		return tools.Output{}, ctx.Err()
	}
	var output tools.Output
	var err error
	done := make(chan struct{})
	working, cancel := context.WithCancel(r.life)
	s.working.Go(func() {
		defer cancel()
		err = parallel.Catch(func() (err error) {
			output, err = work(working)
			return err
		})
		r.progress.end(err == nil)
		<-r.turn
		close(done)
	})
	select {
	case <-done:
		if err != nil && r.life.Err() != nil {
			return output, fmt.Errorf("%s is no longer a root", r.dir)
		}
		return output, err
	case <-late.C:
		return tools.Output{}, tooLate()
	case <-ctx.Done():
		if !r.progress.building() {
			cancel()
		}
		return tools.Output{}, ctx.Err()
	}
}

func failure(err error) tools.Output {
	return tools.Output{Status: tools.Failed, Text: "Error: " + textsize.Head(err.Error(), maxErrorSize)}
}

func resultOf(output tools.Output) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: output.Status != tools.OK, Content: []mcp.Content{&mcp.TextContent{Text: strings.TrimRight(output.Text, "\n")}}}
	for _, image := range output.Images {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	return result
}

// progress is how far the work on a root's index has come.
type progress struct {
	mu          sync.Mutex
	what        string // empty unless the call at work has had to index something
	done, total int64
	built       bool
}

func (p *progress) note(what string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.what, p.done, p.total = what, done, total
}

func (p *progress) end(succeeded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.what, p.built = "", p.built || succeeded
}

func (p *progress) building() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.what != "" || !p.built
}

func (p *progress) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.what == "":
		return "checking the files, or waiting for another lode that is indexing them"
	case p.total <= 0:
		return p.what
	}
	return fmt.Sprintf("%s: %d%%", p.what, 100*p.done/p.total)
}

// heartbeat tells a client that asked for it that its call is still being worked on.
type heartbeat struct {
	source atomic.Pointer[progress]
	stop   func()
}

func (h *heartbeat) follow(p *progress) { h.source.Store(p) }

// The number that is sent counts the beats, as it must rise every time, through
// stages whose sizes are not known ahead. The message has the stage and its share.
func startHeartbeat(ctx context.Context, req *mcp.CallToolRequest) *heartbeat {
	h, token := &heartbeat{stop: func() {}}, req.Params.GetProgressToken()
	if token == nil {
		return h
	}
	stopped := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		ticker := time.NewTicker(500 * time.Millisecond)
		defer ticker.Stop()
		for beats := 1.0; ; beats++ {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			message := "running"
			if p := h.source.Load(); p != nil {
				message = p.String()
			}
			// If the client has gone, the call is cancelled too.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: beats, Message: message})
		}
	})
	h.stop = func() { // none may follow the result
		close(stopped)
		beating.Wait()
	}
	return h
}
