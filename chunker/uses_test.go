package chunker

import (
	"slices"
	"testing"
)

func TestUsesLeaveOutCommentsAndStrings(t *testing.T) {
	for path, c := range map[string]struct {
		src  string
		want []int
	}{
		"a.go":  {"package a\nfunc f() {\n\tsend(1) // send\n\t_ = `\nsend\n`\n\tresend(send_all, send)\n}\n", []int{3, 7}},
		"a.py":  {"def f():\n    \"\"\"Calls\n    send.\"\"\"\n    return f\"{send()} send\"\n", []int{4}},
		"a.lua": {"--[[\nsend\n]]\nsend('send')\n", []int{4}},
		"a.zig": {"// send\nsend();\n", []int{2}},
	} {
		if got := Uses(path, []byte(c.src), "send"); !slices.Equal(got, c.want) {
			t.Errorf("%s: got lines %v, want %v", path, got, c.want)
		}
	}
}
