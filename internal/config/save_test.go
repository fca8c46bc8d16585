package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSavingKeepsTheRestOfTheFile(t *testing.T) {
	model := func() (string, error) { return SaveModel("p:m") }
	profile := func() (string, error) { return SaveProfile("a.b", "http://a.b/v1") }
	for _, c := range []struct {
		save      func() (string, error)
		had, want string // want is empty for a refusal
	}{
		{model, "", "model = \"p:m\"\n"},
		{model, "# mine\nmodel  = 'old' # why\nwindow = 9000", "# mine\nmodel  = \"p:m\" # why\nwindow = 9000"},
		{model, "\uFEFF[mcp.x]\r\nmodel = \"theirs\"\r\n", "\uFEFFmodel = \"p:m\"\r\n[mcp.x]\r\nmodel = \"theirs\"\r\n"},
		{model, "test_command = \"\"\"\nmodel = 1\n\"\"\"\n\"model\" = \"old\"\n", "test_command = \"\"\"\nmodel = 1\n\"\"\"\n\"model\" = \"p:m\"\n"},
		{model, "model = ", ""},
		{model, "model = [1]\n", ""},
		{model, "# caf\xe9\n", ""},
		{profile, "window = 9000", "window = 9000\n\n[profiles.\"a.b\"]\nbase_url = \"http://a.b/v1\"\n"},
		{profile, "profiles = {x = {base_url = \"http://x\"}}\n", ""},
	} {
		home, target := t.TempDir(), filepath.Join(t.TempDir(), "dotfile")
		t.Setenv("LODE_HOME", home)
		if err := os.WriteFile(target, []byte(c.had), 0o640); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(target, filepath.Join(home, "config.toml")); err != nil {
			t.Fatal(err)
		}
		_, err := c.save()
		if c.want == "" {
			if c.want = c.had; err == nil || !strings.Contains(err.Error(), "Add this yourself") {
				t.Errorf("%q: %v", c.had, err)
			}
		} else if err != nil {
			t.Errorf("%q: %v", c.had, err)
		}
		if got, _ := os.ReadFile(target); string(got) != c.want {
			t.Errorf("%q became %q, want %q", c.had, got, c.want)
		}
	}
}

func TestAWindowJoinsItsModelsTable(t *testing.T) {
	home := t.TempDir()
	t.Setenv("LODE_HOME", home)
	const before = "# mine\n[profiles.openai.models.'a.b'] # seen\nvision = true\n"
	file := filepath.Join(home, "config.toml")
	if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, model := range []string{"a.b", `c"]`} {
		if _, err := SaveWindow("openai", model, 9000); err != nil {
			t.Fatal(err)
		}
	}
	want := strings.Replace(before, "vision", "window = 9000\nvision", 1) + "\n[profiles.openai.models.\"c\\\"]\"]\nwindow = 9000\n"
	if got, _ := os.ReadFile(file); string(got) != want {
		t.Errorf("got:\n%s", got)
	}
}
