package retrieve

import (
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// Role is what a file is for.
type Role uint8

// The roles.
const (
	Implementation Role = iota
	Test
	Example // benchmarks too
	Vendored
	Documentation
	Changelog
	Configuration
	Asset // markup, styles and data
)

// RoleOf tells a file's role from its path and language.
func RoleOf(file, language string) Role {
	dir, name := path.Split(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	class, role := chunker.ClassOf(language), Implementation
	folders := strings.Split(strings.ToLower(dir), "/")
	isMain := strings.Contains("/"+dir, "/src/main/") // build tools keep tests elsewhere
	for i, folder := range folders {
		if role = folderRole(folder); role != Implementation && !isOwnCode(folders[:i], folder, folders[i+1:], language) {
			break
		}
		role = Implementation
		if (folder == "java" || folder == "kotlin" || folder == "scala") && strings.Contains(dir, "main/"+folder) {
			break // package names follow, such as com/example
		}
	}
	switch lower := strings.ToLower(stem); {
	case role == Vendored || role == Test || role == Changelog && class != chunker.Code:
		return role
	case class == chunker.Prose && isChangelogName(lower):
		return Changelog
	case class == chunker.Prose:
		return Documentation
	case class == chunker.Code && !isMain && isTestName(stem, path.Ext(name)):
		return Test
	case language == "javascript" && hasVersion(stem):
		return Vendored
	case role == Example || role == Documentation && class == chunker.Code:
		return Example
	case role == Documentation:
		return role
	case class == chunker.Config || strings.HasSuffix(lower, ".config") || strings.HasSuffix(lower, ".conf") || strings.HasPrefix(name, "."):
		return Configuration
	case class != chunker.Code:
		return Asset
	}
	return Implementation
}

func folderRole(folder string) Role {
	switch folder {
	case "test", "tests", "spec", "specs", "__tests__", "__mocks__", "testdata", "testing", "fixtures", "__fixtures__", "e2e", "t", "testsuite", "unittests", "fuzz":
		return Test
	case "example", "examples", "_examples", "sample", "samples", "demo", "demos", "bench", "benches", "benchmark", "benchmarks", "asv_bench", "playground", "sandbox":
		return Example
	case "vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty", "3rdparty", "deps", "dist":
		return Vendored
	case "doc", "docs", "documentation", "website":
		return Documentation
	case "changelog", "changelogs", "changes", "relnotes", "releasenotes", "whatsnew", ".changeset":
		return Changelog
	}
	for _, ending := range []string{".tests", ".test", "-tests", "_tests", "-test", "_test", ".unittests"} {
		if strings.HasSuffix(folder, ending) {
			return Test
		}
	}
	return Implementation
}

// isOwnCode reports a folder that only shares its name with those of copies, examples or tests, going by the folders
// above and below it. The last one below is empty.
func isOwnCode(above []string, folder string, below []string, language string) bool {
	if chunker.ClassOf(language) != chunker.Code {
		return false
	}
	under := func(names ...string) bool {
		return slices.ContainsFunc(above, func(name string) bool { return slices.Contains(names, name) })
	}
	inFeature := under("pages", "views", "controllers", "components", "models", "routes", "features", "services", "screens", "handlers")
	inSource := inFeature || under("src", "lib", "app", "internal", "pkg")
	isLeaf, isScript := len(below) == 1, language == "javascript" || language == "typescript"
	switch folder {
	case "vendor": // a copy has a folder of its own, unless it is a library in one file
		isOwnFile := isLeaf && !slices.Contains([]string{"javascript", "c", "cpp"}, language)
		return inFeature || isOwnFile && (inSource || language == "go")
	case "deps":
		return isLeaf && len(above) > 0
	case "dist":
		return !isScript && (inSource || language != "python" && language != "php")
	case "sandbox":
		return len(above) > 0 || language == "go" && isLeaf
	case "t":
		return language != "perl" && len(above) > 0
	case "website":
		return inSource || language == "python"
	case "playground", "sample", "samples", "demo", "documentation", "doc", "docs":
		return inSource
	case "spec", "specs":
		return inSource && !isScript && language != "ruby"
	}
	// A library for writing tests, such as tokio-test, is laid out as any other.
	return strings.HasSuffix(folder, "-test") && !hasPrefix(folder, "integration", "e2e", "unit", "smoke") && slices.Contains(below, "src")
}

func isChangelogName(stem string) bool {
	stem = strings.TrimRight(stem, "0123456789.-_vx")
	return slices.Contains([]string{"change", "changes", "history", "news", "release", "releases"}, stem) ||
		strings.Contains(stem, "changelog") || hasPrefix(stem, "changes", "release") && strings.HasSuffix(stem, "notes")
}

// hasVersion reports a name such as jquery-3.5.1, which only a copy of a library has.
func hasVersion(stem string) bool {
	version := stem[strings.LastIndexByte(stem, '-')+1:]
	return version != stem && strings.Contains(version, ".") && strings.Trim(version, "v0123456789.") == ""
}

func isTestName(stem, ending string) bool {
	if hasPrefix(stem, "test_", "test-") { // elsewhere, such a name is as likely a part of a test tool
		return slices.Contains([]string{".py", ".c", ".cc", ".cpp", ".rb", ".js"}, ending)
	}
	if strings.HasSuffix(stem, "_spec") { // as in pod_spec.go
		return !slices.Contains([]string{".go", ".py", ".rs", ".c", ".h", ".cc", ".cpp"}, ending)
	} else if strings.HasSuffix(stem, "Spec") {
		return !slices.Contains([]string{".go", ".java", ".cs", ".ts", ".tsx", ".h", ".cpp"}, ending)
	}
	return ending == ".bats" || stem == "conftest" || stem == "tests" || TestSubject(stem) != stem
}

// Stem splits a path into its folder and the name that code knows the file by:
// without its ending or, for a folder's index file, the folder's name.
func Stem(file string) (dir, stem string) {
	dir, base := path.Split(file)
	stem = strings.TrimSuffix(base, path.Ext(base))
	if dir != "" && slices.Contains([]string{"__init__", "index", "mod", "init"}, stem) {
		return path.Split(dir[:len(dir)-1])
	}
	return dir, stem
}

// TestSubject takes what marks a test off a file's stem: FooTest gives Foo.
func TestSubject(stem string) string {
	for _, mark := range []string{"_test", "_tests", "-test", ".test", "_spec", ".spec", "_unittest", "Test", "Tests", "Spec"} {
		if subject, ok := strings.CutSuffix(stem, mark); ok && subject != "" {
			return subject
		}
	}
	return strings.TrimPrefix(strings.TrimPrefix(stem, "test_"), "test-")
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
