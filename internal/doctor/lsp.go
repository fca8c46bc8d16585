package doctor

import (
	"cmp"
	"context"
	"strings"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/tools/lsp"
	"github.com/lode/lode/tools/sandbox"
)

// checkLanguageServers starts none, as they run the project's code. None is required, so nothing here is a fault.
func (x examination) checkLanguageServers(ctx context.Context) []Finding {
	present, missing := lsp.Installed(x.dir)
	confinement := x.settings.Sandbox
	if confinement == "kernel" {
		if _, err := sandbox.Kernel(ctx, sandbox.Policy{}); err != nil {
			confinement = "none"
		}
	}
	detail := "language servers found: " + cmp.Or(strings.Join(present, ", "), "none")
	if why := app.WhyNoLanguageServers(x.settings.LanguageServers, confinement); why != "" {
		detail += "; none is used, as " + why
	} else if missing != nil {
		detail += "; not found: " + strings.Join(missing, ", ")
	}
	return found(pass("%s", detail))
}
