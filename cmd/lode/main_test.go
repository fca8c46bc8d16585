package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lode": main})
}

func TestSearchScripts(t *testing.T) {
	models := testenv.ModelDir(t)
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/search",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits},
		Setup: func(env *testscript.Env) error {
			home := t.TempDir()
			env.Setenv("HOME", home)
			env.Setenv("LODE_INDEX_DIR", filepath.Join(home, "index"))
			env.Setenv("LODE_MODEL_DIR", models)
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("OLLAMA_HOST", dead)
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			for _, who := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+who+"_NAME", "test")
				env.Setenv("GIT_"+who+"_EMAIL", "test@example.invalid")
			}
			return nil
		},
	})
}
