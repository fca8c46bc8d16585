package browsertest

import (
	"os"
	"path/filepath"

	"github.com/go-rod/rod/lib/proto"
)

// Look is a window's size and colour scheme.
type Look struct {
	Name, Scheme  string
	Width, Height int
}

// The looks that every view must suit. A page begins as Light.
var (
	Light  = Look{"light", "light", 1360, 860}
	Dark   = Look{"dark", "dark", 1360, 860}
	Narrow = Look{"narrow", "light", 400, 800}
)

// Look changes the window.
func (p *Page) Look(look Look) {
	p.t.Helper()
	p.check(p.Rod.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: look.Width, Height: look.Height, DeviceScaleFactor: 1}))
	p.check(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{
		{Name: "prefers-color-scheme", Value: look.Scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}}.Call(p.Rod))
	p.Eval("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
}

// Shots checks that the page fits the window in each look, and ends as Light. If
// LODE_TEST_SHOTS names a folder, it saves NAME-light.png and so on there.
func (p *Page) Shots(name string) {
	p.t.Helper()
	for _, look := range []Look{Light, Dark, Narrow} {
		p.Look(look)
		if p.Eval("document.documentElement.scrollWidth > innerWidth") == true {
			p.t.Errorf("%s is wider than the %s window", name, look.Name)
		}
		if dir := os.Getenv("LODE_TEST_SHOTS"); dir != "" {
			picture, err := p.Rod.Screenshot(false, nil)
			p.check(err)
			p.check(os.MkdirAll(dir, 0o755))
			p.check(os.WriteFile(filepath.Join(dir, name+"-"+look.Name+".png"), picture, 0o644))
		}
	}
	p.Look(Light)
}
