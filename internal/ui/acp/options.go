package acp

import (
	"cmp"
	"context"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
)

func (t *thread) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(t.conversation.Mode())}
	for _, m := range app.Modes() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(m.Mode), Name: m.Name, Description: &m.About})
	}
	return state
}

// options has the mode too, as a host that shows options ignores modes.
func (t *thread) options() []sdk.SessionConfigOption {
	type choices = sdk.SessionConfigSelectOptionsUngrouped
	var modes, models, levels choices
	add := func(to *choices, value, name string, about *string) {
		*to = append(*to, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(value), Name: name, Description: about})
	}
	state, model := t.modes(), t.conversation.Model()
	for _, mode := range state.AvailableModes {
		add(&modes, string(mode.Id), mode.Name, mode.Description)
	}
	t.mu.Lock()
	for _, m := range t.models {
		add(&models, m.Name, m.Name, new(fmt.Sprintf("a window of %d tokens", m.Window)))
	}
	t.mu.Unlock()
	for _, level := range append([]string{command.DefaultThinking}, provider.ThinkingLevels()...) {
		add(&levels, level, level, nil)
	}
	option := func(id, name string, category sdk.SessionConfigOptionCategory, current string, of choices) sdk.SessionConfigOption {
		return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
			Id: sdk.SessionConfigId(id), Name: name, Category: &category,
			CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &of},
		}}
	}
	return []sdk.SessionConfigOption{
		option("mode", "Mode", sdk.SessionConfigOptionCategoryMode, string(state.CurrentModeId), modes),
		option("model", "Model", sdk.SessionConfigOptionCategoryModel, model.Name, models),
		option("thinking", "Thinking", sdk.SessionConfigOptionCategoryThoughtLevel, cmp.Or(model.Thinking, command.DefaultThinking), levels),
	}
}

func (t *thread) listModels(ctx context.Context) {
	models, _ := t.conversation.Models(ctx) // cut short, it still has the present one
	t.mu.Lock()
	defer t.mu.Unlock()
	t.models = models
}

func (t *thread) setMode(name string) error {
	mode, err := approve.ParseMode(name)
	if err != nil {
		return invalid("%v", err)
	}
	t.conversation.SetMode(mode)
	t.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(mode)}})
	t.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: t.options()}})
	return nil
}

func (s *server) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	t, err := s.thread(req.SessionId)
	if err == nil {
		err = t.setMode(string(req.ModeId))
	}
	return sdk.SetSessionModeResponse{}, err
}

func (s *server) SetSessionConfigOption(ctx context.Context, req sdk.SetSessionConfigOptionRequest) (response sdk.SetSessionConfigOptionResponse, err error) {
	if req.ValueId == nil {
		return response, invalid("each option takes one of its listed values")
	}
	t, err := s.thread(req.ValueId.SessionId)
	if err != nil {
		return response, err
	}
	switch id, value := req.ValueId.ConfigId, string(req.ValueId.Value); {
	case value == "":
		err = invalid("the value is empty")
	case id == "mode":
		err = t.setMode(value)
	case id == "model":
		err = t.switchInTurn(ctx, t.conversation.SwitchModel, value)
	case id == "thinking" && value == command.DefaultThinking:
		err = t.switchInTurn(ctx, t.conversation.SwitchThinking, "")
	case id == "thinking":
		err = t.switchInTurn(ctx, t.conversation.SwitchThinking, value)
	default:
		err = invalid("there is no option %.40q: use mode, model or thinking", id)
	}
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: t.options()}, requestError(err)
}

// switchInTurn waits for the turn to end, as a task keeps the model that it began with.
func (t *thread) switchInTurn(ctx context.Context, choice func(context.Context, string) error, value string) error {
	return t.inTurn(ctx, func(ctx context.Context) error {
		if err := choice(ctx, value); err != nil {
			return err
		}
		t.listModels(ctx)
		t.showUsage()
		return nil
	})
}
