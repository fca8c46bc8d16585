package mcp

import (
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/picture"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

func output(result *sdk.CallToolResult, scope tools.Scope) tools.Output {
	out := tools.Output{Status: tools.OK}
	var parts []string
	hasText := false
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts, hasText = append(parts, c.Text), true
		case *sdk.ImageContent:
			parts = append(parts, attach(&out, c.Data, scope))
		case *sdk.ResourceLink:
			parts = append(parts, fmt.Sprintf("[A link to %s: %s] %s", c.Name, c.URI, c.Description))
		case *sdk.EmbeddedResource:
			switch r := c.Resource; {
			case r == nil:
			case strings.HasPrefix(r.MIMEType, "image/") && r.Blob != nil:
				parts = append(parts, attach(&out, r.Blob, scope))
			case r.Blob != nil && !strings.HasPrefix(r.MIMEType, "text/"):
				parts = append(parts, fmt.Sprintf("[%s is left out: %d bytes that are not text.]", r.URI, len(r.Blob)))
			default:
				parts = append(parts, r.URI+":\n"+r.Text+string(r.Blob))
			}
		default:
			parts = append(parts, "[A part that is neither text nor an image is left out.]")
		}
	}
	if result.StructuredContent != nil && !hasText { // text repeats it, as a rule
		data, _ := json.Marshal(result.StructuredContent) // it came from JSON
		parts = append(parts, string(data))
	}
	text := strings.Join(parts, "\n")
	if strings.TrimSpace(text) == "" {
		text = "[No output.]"
	}
	if result.IsError {
		out.Status, text = tools.Failed, "Error: "+text
	}
	out.Text = fit(text, scope.Tokens)
	return out
}

// attach adds an image if it can, and says what became of it.
func attach(out *tools.Output, data []byte, scope tools.Scope) string {
	room := scope.ImageTokens() - len(out.Images)*picture.Tokens
	switch {
	case !scope.Vision:
		return "[An image is left out, as this model cannot see images.]"
	case len(out.Images) > 0 && room < picture.Tokens:
		return "[An image is left out for lack of room.]"
	}
	fitted, err := picture.Fit(data, room)
	if err != nil {
		return fmt.Sprintf("[An image is left out, as it is %v.]", err)
	}
	out.Images = append(out.Images, fitted.Parts...)
	return "[" + strings.TrimSpace("An image is attached. "+fitted.Note) + "]"
}

// fit keeps the start of a server's text. It does not cut by lines, as JSON often has only one.
func fit(text string, tokens int) string {
	start := defuse.Tags(textsize.Head(text, 16*tokens))
	if len(text) <= 16*tokens && textsize.EstimateTokens(start) <= tokens {
		return start
	}
	note := fmt.Sprintf("\n[Cut: the whole has %d bytes. Ask for less.]", len(text))
	return textsize.Shrink(tokens, len(start), func(size int) string { return textsize.Head(start, size) + note })
}
