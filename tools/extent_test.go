package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lode/lode/tools"
)

func TestExtentCountsWhatWasFoundAndNotTheTextAroundIt(t *testing.T) {
	contents := files{
		"cart.py":  "def total():\n    return 1\n\n\ndef show():\n    print(total())\n    print(total())\n",
		"long.txt": strings.Repeat("needle in a row\n", 400),
	}
	for i := range 200 {
		contents[fmt.Sprintf("many/file_with_a_long_name_%03d.txt", i)] = "x\n"
	}
	for i := range 7 {
		contents[fmt.Sprintf("jobs/j%d.py", i)] = "def launch():\n    pass\n"
	}
	f := setup(t, contents)
	for _, c := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"search", args{"symbol": "total"}, "1 place, 2 uses"},
		{"search", args{"symbol": "total"}, "1 place, 2 uses"}, // now as shown earlier
		{"search", args{"symbol": "launch"}, "7 places"},
		{"search", args{"symbol": "print"}, "2 uses"},
		{"search", args{"symbol": "absent"}, "nothing found"},
		{"read", args{"path": "cart.py", "symbol": "total"}, "shown earlier"},
		{"read", args{"path": "long.txt", "start_line": 3, "end_line": 5}, "3 lines"},
		{"grep", args{"pattern": "print", "context": 0}, "2 lines"},
		{"grep", args{"pattern": "needle"}, "400 lines"},
		{"grep", args{"pattern": "absent"}, "nothing found"},
		{"find", args{"pattern": "cart"}, "1 name"},
		{"find", args{"path": "many"}, "200 names"},
		{"find", args{"pattern": "absent"}, "nothing found"},
	} {
		if text := f.call(c.tool, c.arguments); tools.Extent(c.tool, text) != c.want {
			t.Errorf("%s %v: got %q, want %q, for:\n%.500s", c.tool, c.arguments, tools.Extent(c.tool, text), c.want, text)
		}
	}
}
