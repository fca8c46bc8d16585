package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestASubagentHasTheModelThatItsDefinitionNames(t *testing.T) {
	start := modeltest.Use("task", `{"kind":"scout","prompt":"look"}`)
	d := newDesk(t, start, modeltest.Say("Done."), start, start, modeltest.Say("Seen here."), modeltest.Say("Done."))
	other := modeltest.Serve(t.Cleanup, modeltest.Say("Seen there."), modeltest.Say("Seen there."))
	const prices = "input_price = %d\noutput_price = %[1]d\n"
	dear := strings.Replace(profile("other", other), "16000", "9000", 1) + fmt.Sprintf(prices, 1_000_000)
	d.settle("model = 'local:small'\n" + profile("local", d.model) + fmt.Sprintf(prices, 1) + dear)
	lode := func(model string, args ...string) string {
		definition := "---\ndescription: looks\nmodel: " + model + "\n---\nLook."
		testenv.Write(t, d.dir, map[string]string{"home/agents/scout.md": definition})
		cmd := d.lode(args...)
		cmd.Dir = d.root
		out, _ := cmd.CombinedOutput() // the output has the status
		return string(out)
	}

	inOrder(t, lode("other:small", "run", "--yes", "--json", "look"), "the subagent scout uses other:small", `"model":"other:small"`, `"window":9000`)
	if got := d.model.Requests()[1].Last(); !strings.Contains(got, "Seen there.") {
		t.Errorf("the parent got %q", got)
	}
	var report stats.Report
	if err := json.Unmarshal([]byte(lode("other:small", "stats", "--json")), &report); err != nil {
		t.Fatal(err)
	}
	// At a dollar a token, against a millionth for the parent.
	if own := report.Total.ByStep[session.Delegate]; own.Cost < 1 || math.Round(report.Total.Usage.Cost) != float64(own.Input+own.Output) {
		t.Errorf("the subagent used %+v of %+v", own, report.Total.Usage)
	}
	inOrder(t, lode("other:small", "run", "--yes", "--json", "--max-cost", "1", "look"), `{"type":"done","status":"max_cost"`)
	inOrder(t, lode("nowhere:small", "run", "--yes", "look"), `names the model "nowhere:small", which cannot be used, so the subagent has local:small`, "Done.")
	if own, others := len(d.model.Requests()), len(other.Requests()); own != 6 || others != 2 {
		t.Errorf("the models got %d and %d requests", own, others)
	}
}
