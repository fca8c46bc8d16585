package app

import (
	"errors"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestALauncherOpensAProjectWithoutAModel(t *testing.T) {
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("OLLAMA_HOST", dead)
	t.Setenv("LODE_HOME", t.TempDir())
	t.Setenv("LODE_INDEX_DIR", t.TempDir())
	for _, variable := range provider.KeyVariables(&config.Settings{}) {
		t.Setenv(variable, "")
	}
	launcher := Launcher(func(dir, _ string, _ func(string)) (Setup, error) { return Setup{Dir: dir}, nil })
	launch := Launch{Dir: t.TempDir()}
	if _, err := launcher.Open(t.Context(), launch); !errors.Is(err, provider.ErrNoModel) {
		t.Errorf("opening gave %v", err)
	}
	if project, err := launcher.Project(launch); err != nil || project.Root != launch.Dir {
		t.Errorf("the project is %v, %v", project, err)
	}
	if models, err := launcher.Models(t.Context(), launch); err != nil || len(models) > 0 {
		t.Errorf("without a key the models are %v, %v", models, err)
	}
	t.Setenv("ANTHROPIC_API_KEY", "a-key")
	if models, err := launcher.Models(t.Context(), launch); err != nil || len(models) == 0 || !strings.HasPrefix(models[0].Name, "anthropic:") {
		t.Errorf("with a key the models are %v, %v", models, err)
	}
	if _, err := launcher.Project(Launch{Dir: launch.Dir + "/none"}); !errors.Is(err, config.ErrBadSetting) {
		t.Errorf("a missing folder gave %v", err)
	}
}
