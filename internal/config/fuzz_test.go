package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// One input stands for a file of settings, a .env and a .mcp.json.
func FuzzFiles(f *testing.F) {
	for _, text := range []string{
		"model = 'ollama:m'\nwindow = 4096\n[profiles.p]\nbase_url = 'http://localhost'\nmodels = {m = {window = 8192}}\n[mcp.s]\ncommand = 'c'\nargs = ['a', 1]\ntimeout = '3s'\n",
		"# c\nexport A=1 # one\nB='$2\nC=3'\nD=\"$A\"\n",
		`{"mcpServers":{"s":{"command":"${A:-c}","env":{"B":2}},"t":{"url":"http://localhost","headers":{"H":"v"}}}}`,
	} {
		f.Add(text)
	}
	folder := f.TempDir()
	path := filepath.Join(folder, serversFile)
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range parseDotenv(text) {
			if !strings.Contains(text, name) || !strings.Contains(text, value) {
				t.Errorf("%q=%q is made up", name, value)
			}
		}
		if value := strings.ReplaceAll(text, "'", ""); parseDotenv("A='" + value + "'\nB=1")["A"] != value {
			t.Errorf("%q does not survive in quotes", value)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		settings := readFile(path, ProjectFile)
		for _, problem := range settings.problems {
			if problem.Message == "" || !strings.HasPrefix(problem.Source, path) || problem.Source == path+":0" {
				t.Errorf("%+v has no cause or no place", problem)
			}
		}
		project := Project{Dir: folder, folders: []string{folder}}
		for _, server := range append(project.sharedServers(), settings.servers...) {
			if server.Problem == "" && !server.Disabled && (server.Command == "") == (server.URL == "") {
				t.Errorf("%+v cannot be started", server)
			}
			if shown := server.shown(); !strings.HasPrefix(shown.Source, path) {
				t.Errorf("%+v has no place", shown)
			}
		}
	})
}
