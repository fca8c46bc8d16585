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
		{"vendor/golang.org/x/net/dial.go", "go", Vendored},
		{"src/vendor/golang.org/x/net/dial.go", "go", Vendored},
		{"static/vendor/chart.js", "javascript", Vendored},
		{"deps/zlib/inflate.c", "c", Vendored},
		{"packages/ui/dist/index.js", "javascript", Vendored},
		{"sandbox/client.js", "javascript", Example},
		{"spec/cart_spec.rb", "ruby", Test},
		{"t/basic.t", "perl", Test},
		{"tokio-test/tests/io.rs", "rust", Test},
		{"docs/release-notes.md", "markdown", Changelog},
		{"app/controllers/vendor/orders_controller.rb", "ruby", Implementation},
		{"src/pages/vendor/Profile.tsx", "typescript", Implementation},
		{"internal/vendor/service.go", "go", Implementation},
		{"app/deps/auth.py", "python", Implementation},
		{"cmd/dist/build.go", "go", Implementation},
		{"tools/sandbox/policy.go", "go", Implementation},
		{"src/Documentation/Locator.php", "php", Implementation},
		{"website/views.py", "python", Implementation},
		{"app/t/page.tsx", "typescript", Implementation},
		{"tokio-test/src/task.rs", "rust", Implementation},
		{"api/pod_spec.go", "go", Implementation},
		{"src/main/java/shop/ABTest.java", "java", Implementation},
		{"scripts/upgrade-2.0.py", "python", Implementation},
		{"docs/change-detection.md", "markdown", Documentation},
		{"web/site.css", "css", Asset},
	} {
		if got := RoleOf(c.path, c.language); got != c.want {
			t.Errorf("%s: got role %d, want %d", c.path, got, c.want)
		}
	}
}
