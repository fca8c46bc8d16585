package acp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/view"
)

// asker is nil for a host without forms. A request for permission is no stand-in: it takes no words, and a host may
// grant it without asking.
func (t *thread) asker() ask.Func {
	if !t.server.forms.Load() {
		return nil
	}
	return t.ask
}

// ask shows a form with the options, and a field for the user's own words.
func (t *thread) ask(ctx context.Context, q ask.Question) (string, error) {
	field := func(title string, options []string) sdk.ElicitationPropertySchema {
		return sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Type: "string", Title: &title, Enum: options}}
	}
	fields := map[string]sdk.ElicitationPropertySchema{"text": field("Your own answer", nil)}
	var options []string
	for _, option := range q.Options {
		options = append(options, term.CleanLine(option))
	}
	if options != nil {
		fields["choice"] = field("Answer", options)
	}
	response, err := t.server.conn.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: view.Clean(q.Text), Session: &sdk.ElicitationSessionScope{SessionId: t.id},
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: fields},
	}})
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && t.server.gone():
		t.cancel()
		return "", context.Canceled
	case err != nil:
		t.view.notice(fmt.Sprintf("the editor could not show the model's question: %v", err))
		return "", nil
	case response.Accept == nil:
		return "", nil
	}
	var given []string
	for _, name := range []string{"choice", "text"} {
		if value := response.Accept.Content[name].String; value != nil {
			given = append(given, string(*value))
		}
	}
	return app.KeyHider(t.settings()).Replace(strings.Join(given, "\n")), nil
}
