package app

import (
	"context"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/stats"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/telemetry"
)

func traced(ctx context.Context, emit func(agent.Event)) (wrapped func(agent.Event), flush func()) {
	return telemetry.Trace(ctx, emit)
}

// Stats reports on the runs in the user's journals.
func Stats(filter stats.Filter) (stats.Report, error) {
	home, err := config.Home()
	if err != nil {
		return stats.Report{}, err
	}
	return stats.Read(sessionsIn(home), filter)
}
