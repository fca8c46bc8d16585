package retrieve

import "testing"

func TestAnIssueLosesItsBoilerplate(t *testing.T) {
	const issue = "Crash in 2.1.0\n<!-- Please\ndescribe -->### Describe the bug\n- [x] I searched\nIt fails at 0.5 seconds\n" +
		"```\n# a comment\nx = 1.5\n```\n**Versions**\nnumpy: 1.16.2\nzarr: None\nOS: Linux\n<!-- never closed"
	const want = "Crash in 2.1.0\nIt fails at 0.5 seconds\n```\n# a comment\nx = 1.5\n```\n<!-- never closed"
	if got := withoutBoilerplate(issue); got != want {
		t.Errorf("got %q", got)
	}
}

func TestRoles(t *testing.T) {
	for _, c := range []struct {
		path, language string
		want           Role
	}{
		{"src/testing.py", "python", Implementation},
		{"src/main/java/com/example/Latest.java", "java", Implementation},
		{"lib/test_runner.bash", "bash", Implementation},
		{"pkg/test_cache.py", "python", Test},
		{"src/test/java/Cache.java", "java", Test},
		{"src/cache.spec.ts", "typescript", Test},
		{"App.Tests/Cache.cs", "csharp", Test},
		{"examples/server.go", "go", Example},
		{"static/jquery-3.5.1.js", "javascript", Vendored},
		{"third_party/zlib/README.md", "markdown", Vendored},
		{"README.md", "markdown", Documentation},
		{"CHANGES.rst", "rst", Changelog},
		{"vite.config.ts", "typescript", Configuration},
		{"web/site.css", "css", Asset},
	} {
		if got := RoleOf(c.path, c.language); got != c.want {
			t.Errorf("%s: got role %d, want %d", c.path, got, c.want)
		}
	}
}
