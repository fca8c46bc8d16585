package transcript

import (
	"bytes"
	_ "embed" // for the style sheet
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/view"
)

// JSONLines is every entry of every branch, in the journal's own format.
func JSONLines(tree session.Tree) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, e := range tree {
		if e.Kind == session.Recalled { // its facts may have been forgotten since
			e.Text = ""
		}
		if err := encoder.Encode(e); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

//go:embed page.css
var styleSheet string

const pageStart = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
`

// page is HTML that is being written.
type page struct{ bytes.Buffer }

// add is, with package markup, the only way by which text gets into a page. Each %s of format stands for one, escaped.
func (p *page) add(format string, values ...any) {
	var texts []any
	for _, value := range values {
		texts = append(texts, html.EscapeString(view.Clean(fmt.Sprint(value))))
	}
	fmt.Fprintf(p, format, texts...)
}

// HTML is one page that has no script, and loads nothing.
func (t Transcript) HTML() []byte {
	var p page
	p.WriteString(pageStart + "<style>\n" + styleSheet + markup.StyleSheet + "</style>\n")
	p.add("<title>%s</title>\n</head>\n<body>\n<header><h1>%[1]s</h1>\n", t.Title)
	p.add("<p>lode session %s · %s · %s</p>\n<p>%s · %s tokens in, %s out</p></header>\n<main>\n",
		t.ID, t.Root, t.Started.Local().Format("2 Jan 2006 15:04 MST"), t.Model, t.Usage.Input, t.Usage.Output)
	for _, item := range t.Items {
		p.add(`<section class="%s" id="e%s"><a href="#e%[2]s" title="%s">%[2]s</a><div>`, item.Role, item.Entry, item.Time.Local().Format("2 Jan 15:04:05"))
		p.item(item)
		p.add("</div></section>\n")
	}
	p.add("</main>\n</body>\n</html>\n")
	return p.Bytes()
}

func (p *page) item(item Item) {
	switch bulk := item.Diff + item.Detail; {
	case item.Role == Tool && bulk+item.Text != "", item.Role == Lode && bulk != "":
		if item.Diff != "" {
			p.add("<details open>")
		} else {
			p.add("<details>")
		}
		p.heading("summary", item)
		if item.Diff != "" {
			p.WriteString(markup.DiffHTML(item.Diff))
		}
		p.code(item.Text + item.Detail)
		p.add("</details>")
	default:
		p.heading("h2", item)
		if item.Role == Model {
			p.fold("Reasoning", item.Detail)
		}
		if item.Role == Model || item.Kind == session.Agreed {
			p.WriteString(markup.HTML(item.Text))
		} else if text := strings.Trim(item.Text, "\n"); text != "" { // often pasted output, which Markdown would change
			p.add("<p>%s</p>", text)
		}
		if item.Role == User {
			p.fold("Added by lode", item.Detail)
		}
	}
	for _, image := range item.Images {
		p.image(image)
	}
}

func (p *page) heading(tag string, item Item) {
	p.add("<%s>%s", tag, item.Label)
	if item.Status != "" && item.Status != "ok" {
		class := "bad"
		if item.Status == "completed" || item.Status == "passed" {
			class = "good"
		}
		p.add(` <span class="status %s">%s</span>`, class, strings.ReplaceAll(item.Status, "_", " "))
	}
	p.add("</%s>", tag)
}

func (p *page) fold(summary, text string) {
	if text != "" {
		p.add("<details><summary>%s</summary>", summary)
		p.code(text)
		p.add("</details>")
	}
}

func (p *page) code(text string) {
	if text = strings.Trim(text, "\n"); text != "" {
		p.add("<pre>%s</pre>", text)
	}
}

func (p *page) image(image llm.Image) {
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MediaType) {
		p.add(`<img alt="An attached image" src="data:%s;base64,%s">`, image.MediaType, base64.StdEncoding.EncodeToString(image.Data))
	}
}
