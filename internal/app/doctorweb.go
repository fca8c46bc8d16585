package app

import (
	"context"
	"strings"

	"github.com/lode/lode/internal/doctor"
)

// checkWeb sends no search, as one may cost money.
func (x examination) checkWeb(context.Context) (findings []doctor.Finding) {
	offered, faults := webTools(x.settings)
	for _, fault := range faults {
		findings = append(findings, doctor.Fail(fault.Error(), "correct that, or set web_search to off; `lode config` shows the settings"))
	}
	var names []string
	for _, tool := range offered {
		names = append(names, tool.Name)
	}
	switch {
	case names != nil:
		return append(findings, doctor.Pass("set up, but not tried: %s", strings.Join(names, ", ")))
	case findings == nil:
		return found(doctor.Pass("the web tools are off"))
	}
	return findings
}
