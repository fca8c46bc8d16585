package chat

import (
	"errors"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
)

func TestAPanicOutsideAJobIsReported(t *testing.T) {
	t.Setenv("LODE_HOME", t.TempDir())
	causes := make(chan any, 1)
	c := Open(Options{
		Dir:      t.TempDir(),
		Launcher: func(string, string, func(string)) (app.Setup, error) { return app.Setup{}, errors.New("no model") },
		Emit:     func(event.Event) { panic("broken") },
		Panicked: func(cause any) { causes <- cause },
	})
	defer c.Close(t.Context())
	if cause := <-causes; cause != "broken" {
		t.Error(cause)
	}
}
