package sandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

// atHome runs test with a made-up home folder that holds the project, after prepare has filled it.
func atHome(t *testing.T, prepare, test func(s *site, home string)) {
	for _, kind := range []string{"bubblewrap", "namespaces"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, kind, func(s *site) {
				for _, name := range strings.Fields("CARGO_HOME GRADLE_USER_HOME NVM_DIR XDG_CACHE_HOME UV_CACHE_DIR") {
					t.Setenv(name, "")
				}
				t.Setenv("HOME", s.top)
				t.Setenv("PATH", "/usr/bin:/bin")
				prepare(s, s.top)
				s.policy = s.policy.ForUser(t.Context(), s.project)
			})
			test(s, s.top)
		})
	}
}

func (s *site) link(target, name string) {
	s.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.Symlink(target, name); err != nil {
		s.Fatal(err)
	}
}

func TestProgramsWorkWithoutTheLoginsBesideThem(t *testing.T) {
	atHome(t, func(s *site, home string) {
		testenv.Write(s, home, map[string]string{
			".tool/bin/tool": "", ".tool/lib/part": "", ".tool/config.yml": "hunter2",
			".local/share/app/venv/bin/app": "", ".local/share/app/venv/pyvenv.cfg": "", ".local/share/app/login": "hunter2",
			".local/share/keyrings/login": "hunter2", "opt/jdk-21/release": "", "disk/nvm/nvm.sh": "", "disk/nvm/.npmrc": "hunter2",
		})
		s.link("../share/app/venv/bin/app", home+"/.local/bin/app")
		s.link("jdk-21", home+"/opt/jdk")
		s.link("disk/nvm", home+"/.nvm")
		s.Setenv("PATH", strings.ReplaceAll("~:~/.tool/bin:~/.local/bin:/usr/bin:/bin", "~", home))
		s.Setenv("JAVA_HOME", home+"/opt/jdk")
		s.Setenv("PYTHONPATH", home+":"+home+"/.local/share")
	}, func(s *site, _ string) {
		s.can("cd && cat .tool/bin/tool .tool/lib/part .local/bin/app .local/share/app/venv/pyvenv.cfg $JAVA_HOME/release .nvm/nvm.sh")
		s.cannot("grep -Rs hunter2 ~/ | grep .", "cat ~/other/file", "touch ~/.tool/bin/new", "mv a.txt ~/")
	})
}

func TestCachesAreKeptOrMadeUp(t *testing.T) {
	atHome(t, func(s *site, home string) {
		testenv.Write(s, home, map[string]string{".cache/pip/old": "", ".cache/app/token": "hunter2"})
		s.Setenv("CCACHE_DIR", s.TempDir()+"/new")
	}, func(s *site, home string) {
		s.can("touch ~/.cache/pip/new $CCACHE_DIR/new && mkdir -p ~/.cache/uv/a ~/.cache/any ~/.m2/repository/a ~/.cargo/registry/a ~/.gradle/a")
		s.cannot("cat ~/.cache/app/token")
		if made, _ := filepath.Glob(home + "/.*/*/*"); !slices.Equal(made, []string{home + "/.cache/app/token", home + "/.cache/pip/new", home + "/.cache/pip/old"}) {
			s.Errorf("the home folder has %q", made)
		}
	})
}

func TestACommandCannotPointAToolchainAtASecret(t *testing.T) {
	atHome(t, func(s *site, _ string) {
		s.Setenv("VIRTUAL_ENV", s.project+"/.venv")
		s.Setenv("CARGO_TARGET_DIR", s.project+"/target")
	}, func(s *site, _ string) {
		s.can("mkdir -p .venv target && touch .venv/file")
		s.can("rm -r .venv target && ln -s ../private .venv && ln -s ../other target")
		s.cannot("cat .venv/key", "cat target/file")
	})
}

func TestSettingsAreShownWithoutCredentials(t *testing.T) {
	atHome(t, func(s *site, home string) {
		testenv.Write(s, home, map[string]string{
			"dotfiles/git": "[user]\nname = \"A \\\"B\\\" C\"\n[github]\ntoken = hunter2\n[core]\nexcludesFile = ~/ignored\n" +
				"[url \"https://me:hunter2@host/\"]\ninsteadOf = host:\n[includeIf \"gitdir:~/\"]\npath = ~/work\n[commit]\ngpgSign\n",
			"jars/a": "", "work": "[user]\nemail = a@example.invalid\n", "ignored": "*.swp\n",
			".cargo/config.toml": "[registry]\ntoken = \"hunter2\"\n[source.mirror]\nregistry = \"https://me:hunter2@host/index\"\n",
			".m2/settings.xml": "<settings xmlns='http://maven.apache.org/SETTINGS/1.0.0'><localRepository>${user.home}/jars</localRepository>" +
				"<servers><server><password>hunter2</password></server></servers>" +
				"<mirrors><mirror><id>corp</id><url>https://me:hunter2@host/m2</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>",
		})
		s.link("dotfiles/git", home+"/.gitconfig")
		testenv.Git(s, s.project, "init", "--quiet")
	}, func(s *site, _ string) {
		s.cannot("grep -Rs hunter2 ~/ | grep .")
		s.can(`touch ~/jars/a && grep https://host/index ~/.cargo/config.toml && grep '<id>corp</id><url>https://host/m2' ~/.m2/settings.xml`)
		if got := s.can("touch b.swp && git add -A && git commit -qm one && git log --format='%an %ae' && git ls-files"); got != "A \"B\" C a@example.invalid\na.txt\n" {
			s.Errorf("git says %q", got)
		}
	})
}

func TestGitWorksInALinkedWorktreeAndASubfolder(t *testing.T) {
	atHome(t, func(s *site, home string) {
		testenv.Write(s, home, map[string]string{"main/sub/a": "", "main/shared": ""})
		testenv.Git(s, home+"/main", "init", "--quiet")
		testenv.Git(s, home+"/main", "add", ".")
		testenv.Git(s, home+"/main", "commit", "-qm", "one")
		testenv.Git(s, home+"/main", "worktree", "add", "--quiet", "../linked")
		s.project = home + "/linked/sub"
	}, func(s *site, _ string) {
		s.can("git log && git diff --exit-code && cat ../shared")
		s.cannot("cat ~/main/shared", "touch ../new")
	})
}

func TestWhichVariablesAreWithheld(t *testing.T) {
	secrets := map[string]string{
		"AWS_SECRET_ACCESS_KEY": "/plain+word", "NPM_TOKEN": "word", "PGPASSWORD": "1234", "MYSQL_PWD": "word", "npm_config__authToken": "word",
		"TF_TOKEN_app_terraform_io": "word", "GH_PAT": "word", "DOCKER_AUTH_CONFIG": "{}", "SECRET_KEY_BASE": "word", "OWN_ONE": "word",
		"DATABASE_URL": "postgres://app:" + "word@db/app", "ERRORS": "https://" + "word@host/1", "MYSQL": "app:" + "word@tcp(db)/app",
		"CONNECTION": "Server=db;Password=" + "word1", "STRIPE": "sk_live_" + strings.Repeat("a1", 8),
		"GIT_CONFIG_VALUE_0": "Authorization: Bearer " + "wordword", "GIT_CONFIG_COUNT": "1",
	}
	ordinary := map[string]string{
		"REDIS_URL": "redis://localhost:6379/0", "ORIGIN": "git@host:a/b.git", "SSH_AUTH_SOCK": "/tmp/ssh-x9Kq2LmZ7vTb4NcW8pRd/agent.1",
		"TOKENIZERS_PARALLELISM": "false", "AUTH_ENABLED": "1", "GIT_AUTHOR_NAME": "A B", "KEYBOARD": "us", "OLDPWD": "/gone", "GIT_CONFIG_KEY_0": "a.b",
		"GITHUB_SHA": "3f786850e387550fdab836ed7e6dc881de23001b", "JAVA_OPTS": "-Xmx2g -Dfile.encoding=UTF-8", "LANG": "en_US.UTF-8",
		"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring", "LDFLAGS": "-L/usr/store/x9Kq2LmZ7vTb4NcW8pRd3hJs-zlib/lib -lz",
		"TEST_DB_PASSWORD": "word", "OWN_TWO": "word",
	}
	for _, set := range []map[string]string{secrets, ordinary} {
		for name, value := range set {
			t.Setenv(name, value)
		}
	}
	withheld := sandbox.Withheld([]string{"OWN_*"}, []string{"TEST_*", "OWN_*", "OWN_TWO"})
	for _, set := range []map[string]string{secrets, ordinary} {
		for name := range set {
			if _, want := secrets[name]; slices.Contains(withheld, name) != want {
				t.Errorf("%s withheld: %v", name, !want)
			}
		}
	}
}
