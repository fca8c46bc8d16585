package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector suits the garbage collector to a process that is mostly over
// in a moment: it first runs at about 100 MB, which a search never reaches,
// and from then on often, as only indexing gets that far.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(2500) // the first run is at 4 MB times this share
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 60)
}
