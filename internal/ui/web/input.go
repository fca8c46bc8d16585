package web

import (
	"errors"
	"net/http"
	"strings"

	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/ui/markup"
)

const maxFiles = 20

// upload is a file that was pasted or dropped.
type upload struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

func submitInput(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Text     string   `json:"text"`
		Files    []upload `json:"files"`
		FollowUp bool     `json:"follow_up"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	if len(body.Files) > maxFiles {
		return nil, badRequest("the message has %d files, and the limit is %d", len(body.Files), maxFiles)
	}
	input := chat.Input{Text: strings.TrimSpace(body.Text), FollowUp: body.FollowUp}
	for _, file := range body.Files {
		if err := addAttachment(&input, file); err != nil {
			return nil, badRequest("%s cannot be sent: %v", file.Name, err)
		}
	}
	return nil, orStatus(http.StatusBadRequest, c.Submit(input))
}

// addAttachment quotes a text file in the message. In a command, its text would be run.
func addAttachment(input *chat.Input, file upload) (err error) {
	if input.Images, err = app.AddImage(input.Images, file.Data); !errors.Is(err, app.ErrNoImage) {
		return err
	}
	decoded, _, isText := textfile.Decode(file.Data)
	_, _, isCommand := skill.ParseCommand(input.Text)
	switch {
	case !isText:
		return err
	case input.Text == "":
		return errors.New("say what to do with it")
	case isCommand || input.Text[0] == '!':
		return errors.New("a command takes no pasted file: save it in the project, and name it")
	}
	input.Text += "\n\n" + term.CleanLine(file.Name) + ":\n" + markup.Fenced(string(decoded))
	return nil
}
