package web

import (
	"net/http"

	"github.com/lode/lode/internal/ui/markup"
)

const maxCode = 1 << 20

// highlight renders what a tool showed the model, which the file may no longer hold.
func highlight(r *http.Request) (any, error) {
	var body struct {
		Text string `json:"text"`
		Path string `json:"path"`
		Line int    `json:"line"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	if len(body.Text) > maxCode {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the code is longer than the limit of %d MiB: send it in parts", maxCode>>20)
	}
	return object{"html": markup.CodeHTML(body.Text, body.Path, body.Line)}, nil
}
