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
	afterFirstRun = runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 60)
}

var afterFirstRun runtime.Cleanup

// useHugePages has the heap's next megabytes come in huge pages, as a search of a large tree otherwise spends a tenth
// of its time on page faults. Go has no setting for that, so this marks a block and frees it for the heap to grow into.
func useHugePages() {
	const searchHeap = 24 << 20
	if afterFirstRun != (runtime.Cleanup{}) && markHuge(make([]byte, searchHeap)) {
		afterFirstRun.Stop()
		runtime.GC()
		TuneCollector() // that run does not count
	}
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
