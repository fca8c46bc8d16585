package app

import (
	"context"

	"github.com/lode/lode/agent"
)

func traced(_ context.Context, emit func(agent.Event)) (wrapped func(agent.Event), flush func()) {
	return emit, func() {}
}
