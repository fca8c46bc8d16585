package suite

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// kind is a sort of project. Its fields are lists, separated by spaces.
type kind struct {
	languages string // as the chunker names them
	manifests string // patterns for the files that mark a project's folder
	locks     string // a folder with one of these is no part of a project above it
	strays    string // patterns for tests that mark a project where no manifest does
	// command gives "" if the project has no tests. It runs in the folder that it returns.
	command     func(project) (project, string)
	noTestsCode int // unless 0, the exit code for having found nothing to run
}

var kinds = []kind{
	{languages: "go", manifests: "go.mod", locks: "go.sum", command: here(goTest)},
	{
		languages: "python cython", command: here(pytest), noTestsCode: 5, locks: "uv.lock poetry.lock pdm.lock Pipfile.lock",
		manifests: "pyproject.toml setup.py setup.cfg tox.ini pytest.ini .pytest.ini pytest.toml Pipfile manage.py",
		strays:    "conftest.py " + pythonTests,
	},
	{
		languages: "javascript typescript vue svelte", manifests: "package.json", command: here(npm),
		locks: "package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb",
	},
	{languages: "rust", manifests: "Cargo.toml", locks: "Cargo.lock", command: here(func(project) string { return cargoTest })},
	{languages: jvmLanguages, manifests: "pom.xml", command: maven},
	{languages: jvmLanguages, manifests: "build.gradle build.gradle.kts settings.gradle settings.gradle.kts", command: gradle},
	{languages: "php", manifests: "composer.json phpunit*.xml phpunit.xml.dist", locks: "composer.lock", command: here(phpunit)},
	{languages: "ruby", manifests: "Gemfile Rakefile *.gemspec .rspec", locks: "Gemfile.lock", command: here(ruby)},
	{languages: "csharp fsharp vb", manifests: "*.sln *.slnx *.csproj *.fsproj *.vbproj", strays: "*/*.??proj */*/*.??proj", command: here(dotnet)},
	{languages: "elixir erlang", manifests: "mix.exs", locks: "mix.lock", command: here(mix)},
	{languages: "c cpp objc fortran assembly", manifests: "CMakeLists.txt", command: cmake},
}

// makeKind covers any language, where no other kind does.
var makeKind = kind{manifests: "GNUmakefile makefile Makefile", command: here(makeTarget)}

const (
	jvmLanguages = "java kotlin scala groovy"
	pythonTests  = "test_*.py *_test.py test*/test_*.py test*/*_test.py test*/*/test_*.py */test*/test_*.py"
	// cargoTest goes on after a failure, so that an old one hides no new one.
	cargoTest = "cargo test --quiet --no-fail-fast"
)

func here(command func(project) string) func(project) (project, string) {
	return func(p project) (project, string) { return p, command(p) }
}

func (k *kind) isManifest(name string) bool {
	return slices.ContainsFunc(strings.Fields(k.manifests+" "+k.locks), func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// nearest finds the closest project of this kind, from p upwards, that has tests.
func (k *kind) nearest(p project) (Suite, bool) {
	var stray Suite // the outermost, as tests without a manifest import from there
	for at := range p.upwards() {
		if s, ok := k.marked(at, k.manifests); ok {
			return s, true
		}
		if s, ok := k.marked(at, k.strays); ok {
			stray = s
		}
		if at.has(strings.Fields(k.locks)...) {
			break
		}
	}
	return stray, stray.Command != ""
}

// at gives the suite of this very folder.
func (k *kind) at(p project) (Suite, bool) {
	if p.dir == "." {
		return k.marked(p, k.manifests+" "+k.strays)
	}
	return k.marked(p, k.manifests)
}

func (k *kind) marked(p project, markers string) (Suite, bool) {
	if !p.has(strings.Fields(markers)...) {
		return Suite{}, false
	}
	in, command := k.command(p)
	if in.dir == "." {
		in.dir = ""
	}
	return Suite{Dir: in.dir, Command: command, kind: k}, command != ""
}

func goTest(p project) string {
	for at := range p.upwards() {
		work := at.read("go.work")
		if work == "" {
			continue
		}
		used := func(word string) bool { return path.Clean(strings.Trim(word, `"`)) == at.relative(p, ".") }
		if !slices.ContainsFunc(strings.Fields(work), used) { // go refuses a module that the workspace leaves out
			return "GOWORK=off go test ./..."
		}
		break
	}
	return "go test ./..."
}

func pytest(p project) string {
	configured := p.has("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py") || strings.Contains(p.read("pyproject.toml"), "[tool.pytest") ||
		strings.Contains(p.read("setup.cfg"), "[tool:pytest]") || strings.Contains(p.read("tox.ini"), "[pytest]")
	python := pythonOf(p)
	switch {
	case !configured && p.has("manage.py"):
		return cmp.Or(python, "python3") + " manage.py test"
	case !configured && !p.has(strings.Fields(pythonTests+" */test_*.py */*/test_*.py */*/*/test_*.py */*/*_test.py")...):
		return ""
	case python == "":
		return "pytest -q --tb=short"
	}
	return python + " -m pytest -q --tb=short" // through the interpreter, it can import a project that is not installed
}

// pythonOf is the interpreter that has the project's packages, or "" if pytest is installed apart from any.
func pythonOf(p project) string {
	for at := range p.upwards() {
		for _, env := range []string{".venv", "venv"} {
			if at.canRun(env+"/bin/pytest") || at.canRun(env+"/bin/django-admin") {
				return quotePath(p.relative(at, env+"/bin/python"))
			}
		}
		for _, manager := range [][2]string{{"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"pdm.lock", "pdm"}, {"Pipfile.lock", "pipenv"}} {
			if at.has(manager[0]) && installedIn(manager[1]) != "" {
				return manager[1] + " run python"
			}
		}
	}
	if dir := installedIn("pytest"); dir != "" && dir == installedIn("python3") {
		return "python3"
	}
	return ""
}

func npm(p project) string {
	if p.manifest("package.json").testScript() == "" {
		return ""
	}
	if manager := packageManager(p); manager != "bun" {
		return manager + " test"
	}
	return "bun run test" // bun test would pass over the script
}

// packageManager is the one that the project or its workspace declares, or else has the files of.
func packageManager(p project) string {
	managers := []struct{ name, files string }{
		{"pnpm", "pnpm-lock.yaml pnpm-workspace.yaml"}, {"yarn", "yarn.lock .yarnrc.yml"}, {"bun", "bun.lock bun.lockb"}, {"npm", "package-lock.json"},
	}
	// lode may have been started in one package of a workspace.
	whole := project{Tree{Root: "/"}, strings.TrimPrefix(p.path("."), "/")}
	for at := range whole.upwards() {
		declared := at.manifest("package.json")
		for _, m := range managers {
			if strings.HasPrefix(declared.PackageManager+"@", m.name+"@") || strings.Contains(string(declared.DevEngines.PackageManager), `"`+m.name+`"`) {
				return m.name
			}
		}
		for _, m := range managers {
			if at.has(strings.Fields(m.files)...) {
				return m.name
			}
		}
		if at.exists(".git") {
			break
		}
	}
	return "npm"
}

// maven tests a module from the top of its build, so that the modules it needs are built too.
func maven(p project) (project, string) {
	const arguments = " --quiet --batch-mode test"
	top := p
	for at := range p.upwards() {
		if strings.Contains(at.read("pom.xml"), "<module>"+at.relative(top, ".")) {
			top = at
		}
	}
	if top.dir == p.dir {
		return p, pinned(p, "mvnw", "mvn") + arguments
	}
	return top, pinned(top, "mvnw", "mvn") + arguments + " --also-make --projects " + quotePath(top.relative(p, "."))
}

// gradle finds the build's settings by itself, and tests the projects from its own folder down.
func gradle(p project) (project, string) {
	return p, pinned(p, "gradlew", "gradle") + " --console=plain test"
}

// pinned prefers the script with which a project pins its build tool.
func pinned(p project, script, program string) string {
	for at := range p.upwards() {
		if at.canRun(script) && at.dir == p.dir {
			return "./" + script
		} else if at.canRun(script) {
			return p.relative(at, script)
		}
	}
	return program
}

func phpunit(p project) string {
	switch {
	case p.manifest("composer.json").Scripts.Test != nil:
		return "composer test"
	case p.has("tests/Pest.php"):
		return "vendor/bin/pest"
	case p.has("phpunit*.xml", "phpunit.xml.dist"):
		return "vendor/bin/phpunit"
	case p.has("tests/*Test.php", "tests/*/*Test.php"):
		return "vendor/bin/phpunit tests"
	}
	return ""
}

func ruby(p project) string {
	bundled := ""
	if p.outermost("Gemfile").has("Gemfile") {
		bundled = "bundle exec "
	}
	switch {
	case p.has(".rspec", "spec/*.rb", "spec/*/*_spec.rb"):
		return bundled + "rspec"
	case !p.has("test/*.rb", "test/*/*.rb"):
		return ""
	case p.canRun("bin/rails"):
		return "bin/rails test"
	case p.has("Rakefile"):
		return bundled + "rake test"
	}
	return bundled + `ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].each { |file| require file }'`
}

var dotnetTests = anyOf(`(?i)Microsoft\.NET\.Test\.Sdk|IsTestProject|xunit|nunit|mstest|tunit`)

// dotnet names test projects or their solution, as dotnet test succeeds on any other project without a word.
func dotnet(p project) string {
	var commands []string
	for _, name := range p.glob("*.??proj", "*/*.??proj", "*/*/*.??proj", "*/*/*/*.??proj") {
		if dotnetTests().MatchString(p.read(name)) || strings.Contains(path.Base(name), "Test") {
			commands = append(commands, "dotnet test "+quotePath(name))
		}
	}
	if solutions := p.glob("*.sln", "*.slnx"); commands != nil && len(solutions) == 1 {
		return "dotnet test " + quotePath(solutions[0])
	}
	return strings.Join(commands, " && ")
}

func mix(p project) string {
	if p.has("test/*", "apps/*/test/*") {
		return "mix test"
	}
	return ""
}

var cmakeTests = anyOf(`(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b`)

// cmake uses the build folder that the user has configured, or else one of its own that git ignores.
func cmake(p project) (project, string) {
	top := p.outermost("CMakeLists.txt")
	if !cmakeTests().MatchString(top.read("CMakeLists.txt")) || !top.has("CMakeCache.txt") && makeTarget(top) != "" {
		return top, ""
	}
	build, ignore := "cmake-build-test", " && echo '*' >cmake-build-test/.gitignore"
	if top.exists("build/CMakeCache.txt") {
		build, ignore = "build", ""
	}
	return top, "cmake -S . -B " + build + ignore + " && cmake --build " + build + " && ctest --test-dir " + build + " --output-on-failure"
}

var makeRule = anyOf(`(?m)^(?:[\w.-]+ +)*(test|check)(?: +[\w.-]+)* *::?(?:[^=:]|$)`)

func makeTarget(p project) string {
	rules := makeRule().FindAllStringSubmatch(p.read("GNUmakefile")+"\n"+p.read("makefile")+"\n"+p.read("Makefile"), -1)
	for _, target := range []string{"test", "check"} {
		if slices.ContainsFunc(rules, func(rule []string) bool { return rule[1] == target }) {
			return "make " + target
		}
	}
	return ""
}
