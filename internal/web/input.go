package web

import (
	"net/http"

	"github.com/lode/lode/internal/chat"
)

func submitInput(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Text string `json:"text"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return nil, orStatus(http.StatusBadRequest, c.Submit(chat.Input{Text: body.Text}))
}
