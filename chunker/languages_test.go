package chunker

import "testing"

func TestLanguageOf(t *testing.T) {
	for _, c := range []struct{ path, src, want string }{
		{"bin/deploy", "#!/usr/bin/env python3.12\n", "python"},
		{"bin/deploy", "#!/usr/bin/env -S deno run\n", "javascript"},
		{"bin/deploy", "#! /bin/sh -e\n", "bash"},
		{"hook.cgi", "#!/usr/bin/perl -w\n", "perl"},
		{"bin/report", "#!/usr/bin/awk -f\n", "script"},
		{"bin/empty", "#!", "script"},
		{"a.py", "#!/bin/sh\n", "python"},
		{"console", "<?php\n", "php"},
		{"Rakefile", "", "ruby"},
		{"ci/Jenkinsfile", "", "groovy"},
		{"GNUmakefile", "", "make"},
		{"Dockerfile.dev", "", "docker"},
		{"CMakeLists.txt", "", "cmake"},
		{".bashrc", "", "bash"},
		{"config.h.in", "", "c"},
		{"MAIN.PY", "", "python"},
		{"a.h", "int f(void);\n", "c"},
		{"a.h", "#pragma once\nnamespace a {}\n", "cpp"},
		{"src.py/notes", "", "text"},
		{"", "", "text"},
	} {
		if got := LanguageOf(c.path, []byte(c.src)); got != c.want {
			t.Errorf("%q beginning %q is %s, want %s", c.path, c.src, got, c.want)
		}
	}
}

func TestLanguageNamed(t *testing.T) {
	for name, want := range map[string]string{
		"Python": "python", "py": "python", ".rs": "rust", "tsx": "typescript", "C#": "csharp", "c++": "cpp",
		"golang": "go", "shell": "bash", "powershell": "powershell", "klingon": "", "": "",
	} {
		if got, ok := LanguageNamed(name); got != want || ok != (want != "") {
			t.Errorf("%q is %q, want %q", name, got, want)
		}
	}
}
