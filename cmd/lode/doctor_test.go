package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// patient is an empty home and a project, from which lode can reach no server but a test's.
type patient struct {
	*testing.T
	dir       string
	env       []string
	downloads atomic.Int32
}

func newPatient(t *testing.T) *patient {
	p := &patient{T: t, dir: t.TempDir()}
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	hub := p.serve(func(w http.ResponseWriter, r *http.Request) {
		p.downloads.Add(1)
		http.NotFound(w, r)
	})
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir + "/home", "TMPDIR=" + p.dir + "/tmp", "OLLAMA_HOST=" + dead, "HF_ENDPOINT=" + hub, "GIT_CONFIG_NOSYSTEM=1"}
	testenv.Write(t, p.dir, map[string]string{"project/a.go": "package a\n", "home/.keep": "", "tmp/.keep": ""})
	testenv.Git(t, p.dir+"/project", "init")
	testenv.Git(t, p.dir+"/project", "add", ".")
	return p
}

func (p *patient) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	p.Cleanup(server.Close)
	return server.URL
}

func (p *patient) lode(args ...string) (string, int) {
	cmd := exec.Command("lode", args...)
	cmd.Dir, cmd.Env = p.dir+"/project", p.env
	out, _ := cmd.CombinedOutput() // the exit code tells
	return string(out), cmd.ProcessState.ExitCode()
}

func (p *patient) snapshot() map[string]string {
	state := map[string]string{}
	if err := filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil {
			content, _ := os.ReadFile(path) // a folder has none
			state[path] = fmt.Sprint(info.Mode(), info.ModTime(), sha256.Sum256(content))
		}
		return err
	}); err != nil {
		p.Fatal(err)
	}
	return state
}

// examine runs the doctor, checks what must hold of every report, and then that
// it has each wanted finding, written "check status words of its detail or fix".
func (p *patient) examine(args string, wanted ...string) string {
	p.Helper()
	before, downloads := p.snapshot(), p.downloads.Load()
	out, code := p.lode(append([]string{"doctor", "--json"}, strings.Fields(args)...)...)
	if after := p.snapshot(); !maps.Equal(before, after) || p.downloads.Load() != downloads {
		maps.DeleteFunc(after, func(path, state string) bool { return before[path] == state })
		p.Errorf("it downloaded, or changed %v", slices.Collect(maps.Keys(after)))
	}
	var report doctor.Report
	if err := json.Unmarshal([]byte(out), &report); err != nil || code != min(report.Failures, 1) {
		p.Fatalf("exit %d, %v: %s", code, err, out)
	}
	for _, f := range report.Findings {
		if (f.Fix == "") != (f.Status == doctor.OK) {
			p.Errorf("%+v", f)
		}
	}
	for _, want := range wanted {
		words := strings.SplitN(want+" ", " ", 3)
		if !slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool {
			return f.Check == words[0] && string(f.Status) == words[1] && strings.Contains(f.Detail+" -> "+f.Fix, strings.TrimSpace(words[2]))
		}) {
			p.Errorf("no finding %q in %s", want, out)
		}
	}
	return out
}

func TestDoctorChangesNothing(t *testing.T) {
	p := newPatient(t)
	p.examine("", "settings ok", "trust ok", "keys ok", "model failure ollama pull", "embedder warning lode index", "index ok none yet", "git ok", "mcp ok", "folders ok can be made")

	testenv.Write(t, p.dir, map[string]string{"m/model.safetensors": "", "m/tokenizer.json": "", "home/.lode/config.toml": "embedder = '../m'"})
	p.examine("", "embedder warning not in the model cache")

	if out, code := p.lode("index", "--embedder", "none"); code != 0 {
		t.Fatal(out)
	}
	testenv.Write(t, p.dir, map[string]string{"project/b.go": "package a\n"})
	p.examine("", "index ok 1 file; the next search")

	manifests, _ := filepath.Glob(p.dir + "/home/*/lode/index/*/manifest")
	if len(manifests) == 0 { // macOS
		manifests, _ = filepath.Glob(p.dir + "/home/*/*/lode/index/*/manifest")
	}
	testenv.Write(t, "/", map[string]string{manifests[0]: "damaged"})
	p.examine("", "index warning rebuilt")
}

func TestDoctorWithTheDefaultEmbedder(t *testing.T) {
	p := newPatient(t)
	p.env = append(p.env, "LODE_MODEL_DIR="+testenv.ModelDir(t))
	p.examine("", "embedder ok 256 dimensions")
}

func TestDoctorWithBrokenSettings(t *testing.T) {
	p := newPatient(t)
	testenv.Write(t, p.dir, map[string]string{
		"home/.lode/config.toml": "model = ", "home/.lode/credentials.json": "{", "home/.lode/sessions": "", "home/.lode/audit.jsonl/x": "",
		"project/.lode/config.toml": "test_command = 'make'\ntools = ['reed']", "file": "",
	})
	p.env = append(p.env, "LODE_WINDOW=wide", "LODE_SANDBOX=none", "LODE_EMBEDDER=ollama:e", "LODE_INDEX_DIR="+p.dir+"/file/index")
	p.examine("", "settings failure config.toml:1", "settings failure LODE_WINDOW", "settings failure reed", "trust warning test_command", "keys warning damaged",
		"embedder failure cannot reach", "sandbox warning turned off", "folders failure LODE_INDEX_DIR", "folders failure sessions", "folders warning audit log", "git ok")

	server := modeltest.Serve(t.Cleanup)
	if p.examine("--request -m openai:m --base-url "+server.URL, "tools skipped correct the settings"); len(server.Requests()) != 0 {
		t.Error("a request was sent")
	}
	if out, code := p.lode("doctor", "-C", "absent"); code != 2 {
		t.Errorf("exit %d: %s", code, out)
	}
}

func TestDoctorAsksAModelOnlyForItsList(t *testing.T) {
	p := newPatient(t)
	base := p.serve(func(w http.ResponseWriter, r *http.Request) {
		key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("%s %s", r.Method, r.URL)
		case strings.HasPrefix(r.URL.Path, "/hangs"):
			<-r.Context().Done()
		case r.URL.Path != "/v1/models":
			http.NotFound(w, r)
		case key != "rightkey":
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": {"message": "%s is wrong"}}`, key)
		default:
			fmt.Fprint(w, `{"data": [{"id": "one", "context_length": 32768}, {"id": "two-20250101", "max_input_tokens": 9000}, {"id": "bare"}]}`)
		}
	})
	testenv.Write(t, p.dir, map[string]string{"project/.env": "OPENAI_API_KEY=rightkey\nANTHROPIC_API_KEY=rightkey\nGROQ_API_KEY=wrongkey\n"})
	out := p.examine("-m openai:one --base-url "+base+"/v1", "model ok openai:one answers", "tools skipped --request", "keys ok openai (OPENAI_API_KEY in ")
	if !strings.Contains(out, `"failures":0`) {
		t.Error(out)
	}
	out += p.examine("-m anthropic:two --base-url "+base, "model ok")
	out += p.examine("-m openai:bare --base-url "+base+"/v1", "model warning 16384 tokens (assumed)")
	out += p.examine("-m openai:three --base-url "+base+"/v1", "model warning such as one")
	out += p.examine("-m openai:one --base-url "+base, "model warning most end in /v1")
	out += p.examine("-m groq:one --base-url "+base+"/v1?key=querykey", "model failure replace the key that comes from GROQ_API_KEY")
	out += p.examine("-m openai:one --check-timeout 0.3 --base-url "+base+"/hangs", "model failure no answer in 300ms")
	p.env = append(p.env, "LODE_FALLBACK=ollama:m,nobody:m")
	out += p.examine("-m openai:one --base-url "+base+"/v1", "model ok", "fallback failure ollama serve", "fallback failure nobody")
	for _, key := range []string{"rightkey", "wrongkey", "querykey"} {
		if strings.Contains(out, key) {
			t.Errorf("%s is shown: %s", key, out)
		}
	}
}

func TestDoctorRequest(t *testing.T) {
	p := newPatient(t)
	server := modeltest.Serve(t.Cleanup, modeltest.Use("echo", `{"word":"ready"}`), modeltest.Say("ready"), modeltest.Reply{Status: 429, Text: "slow down"})
	for _, want := range []string{"tools ok called a tool", "tools failure no sound call", "model failure quota"} {
		p.examine("--request -m openai:m --base-url "+server.URL, want)
	}
	if n := len(server.Requests()); n != 3 {
		t.Errorf("%d requests", n)
	}
}

func TestDoctorDoesNotAskAHostedEmbedder(t *testing.T) {
	p := newPatient(t)
	p.env = append(p.env, "LODE_EMBEDDER=openai:e") // with no key, so that a mistake would connect to nothing
	p.examine("", "embedder skipped --request")
}

func TestDoctorStartsOnlyTheServersThatATaskWould(t *testing.T) {
	p := newPatient(t)
	testenv.Write(t, p.dir, map[string]string{"project/.mcp.json": `{"mcpServers": {"own": {"command": "lode", "args": ["mcp"]}, "absent": {"command": "./absent"}}}`})
	p.examine("", "trust warning .mcp.json", "mcp warning lode trust")
	if out, code := p.lode("trust"); code != 0 {
		t.Fatal(out)
	}
	p.examine("", "trust ok is trusted", "mcp ok own offers 4 tools", "mcp failure absent")
}

func TestDoctorThroughOllama(t *testing.T) {
	p := newPatient(t)
	p.env = append(p.env, "OLLAMA_HOST="+modeltest.Ollama(t), "LODE_EMBEDDER=ollama:lode-embed")
	p.examine("-m ollama:lode-chat", "model ok", "tools ok says Ollama", "embedder ok 384 dimensions")
	p.examine("-m ollama:lode-embed", "model failure cannot call tools")
	p.examine("-m ollama:absent", "model failure ollama pull absent")
}

func TestDoctorWithBrokenSkillsAndSubagents(t *testing.T) {
	p := newPatient(t)
	p.examine("", "skills ok", "subagents ok")
	testenv.Write(t, p.dir+"/home/.lode", map[string]string{
		"skills/bare/SKILL.md": "Work.", "agents/bare.md": "Work.", "agents/typo.md": "---\ndescription: d\ntools: Read, Gerp, WebFetch\n---\nWork.",
	})
	p.examine("", "skills warning SKILL.md is skipped", "subagents warning bare.md is left out", "subagents warning typo.md names tools that there are not: gerp ->")
}

func TestDoctorQuotesNoPage(t *testing.T) {
	p := newPatient(t)
	address := p.serve(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<!DOCTYPE html>\n<html><head><title>Not here</title><style>p {}</style></head></html>", http.StatusNotFound)
	})
	if out := p.examine("-m openai:any --base-url "+address, "model warning a web page (Not here)"); strings.Contains(out, "style") {
		t.Error(out)
	}
}
