package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// throughMCP times calls as a client sees them, from the request to the decoded result.
func (b *bench) throughMCP() error {
	ctx := context.Background()
	if _, err := b.lode.run(b.tree, "index"); err != nil {
		return err
	}
	cmd := exec.Command(b.lode.path, "mcp")
	cmd.Dir, cmd.Env, cmd.Stderr = b.tree, append(os.Environ(), b.lode.cacheVariable+"="+b.lode.cache), os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	call := func(into *[]timing, tool, argument, text string) error {
		began := time.Now()
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: map[string]string{argument: text}})
		*into = append(*into, timing{took: time.Since(began)})
		if err != nil {
			return err
		} else if answer := result.Content[0].(*mcp.TextContent).Text; result.IsError || !strings.Contains(answer, ".go") {
			return fmt.Errorf("%s %q: %s", tool, text, answer)
		}
		return nil
	}
	queries := []string{shortQuery, "close idle connections after a timeout", "how is a goroutine's stack grown", "ParseCertificate", "escape html in templates"}
	var first, searches, packs, edited, fresh []timing
	if err := call(&first, "search", "query", shortQuery); err != nil {
		return err
	}
	for i := range 200 {
		if err := call(&searches, "search", "query", queries[i%len(queries)]); err != nil {
			return err
		}
		if err := call(&packs, "context", "task", queries[(i+2)%len(queries)]); err != nil {
			return err
		}
		if i%8 == 0 {
			if err := b.lode.repeat(&fresh, 1, b.tree, "search", queries[i%len(queries)]); err != nil {
				return err
			}
		}
	}
	for range 7 {
		if err := appendLine(filepath.Join(b.tree, "time/format.go")); err != nil {
			return err
		}
		if err := call(&edited, "search", "query", shortQuery); err != nil {
			return err
		}
	}
	slices.SortFunc(searches, byTime)
	b.row("A warm search through MCP", median(searches).time(), "fresh process", median(fresh).time(), "20 ms")
	b.row("  19 of 20 within", searches[len(searches)*19/20].time(), "", amount{}, "")
	b.row("  context", median(packs).time(), "", amount{}, "")
	b.row("  the server's first search", first[0].time(), "", amount{}, "")
	b.row("  search after one edit", median(edited).time(), "", amount{}, "")
	return nil
}
