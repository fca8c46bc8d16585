package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestSkillAndWebScripts gives its scripts a SearXNG and a page at $SITE, which also stands for itself in their replies.
func TestSkillAndWebScripts(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/search" {
			fmt.Fprintf(w, `{"results": [{"title": "Release notes", "url": "http://%s/notes", "content": "What is new"}]}`, r.Host)
		} else {
			fmt.Fprint(w, "<html><h1>Notes</h1><p>Version 9 drops the old flag.")
		}
	}))
	t.Cleanup(site.Close)
	params := agentScripts(t, "testdata/skills", "SITE="+site.URL, "SITE_HOST="+site.Listener.Addr().String())
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("HOME", filepath.Join(env.WorkDir, "user"))
		path := filepath.Join(env.WorkDir, "replies")
		replies, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.ReplaceAll(string(replies), "$SITE", site.URL)), 0o600)
		}
		if err != nil {
			return err
		}
		return setup(env)
	}
	testscript.Run(t, params)
}
