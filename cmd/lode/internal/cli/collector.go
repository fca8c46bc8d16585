package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// TuneCollector suits the garbage collector to a process that is mostly over
// in a moment: it first runs at about 100 MB, which a search never reaches,
// and from then on often, as only indexing gets that far.
func TuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(2500) // the first run is at 4 MB times this share
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 60)
}

// ballast is never touched, so it takes no memory.
var ballast []byte

// EaseCollector suits it to a process that stays and answers queries. Little
// of such a heap is live, so the collector would otherwise run in every query.
func EaseCollector() {
	if os.Getenv("GOGC") == "" && ballast == nil {
		debug.SetGCPercent(60)
		ballast = make([]byte, 64<<20)
	}
}
