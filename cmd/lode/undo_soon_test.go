package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestASaveJustAfterTheCommandsWriteStays(t *testing.T) {
	for _, write := range []string{"echo task >> a", "echo task >> a; echo more >> a", "sed -i s/^30$/task/ a"} {
		t.Run(write, func(t *testing.T) {
			d := newSharedRepo(t, "bubblewrap")
			task := d.task(bashReply(write + userPause))
			if err := task.Start(); err != nil {
				t.Fatal(err)
			}
			for deadline := time.Now().Add(time.Minute); !d.paused() && time.Now().Before(deadline); {
				time.Sleep(100 * time.Microsecond)
			}
			saved := os.WriteFile(filepath.Join(d.dir, "a"), []byte(strings.Replace(d.file("a"), "1\n", "mine\n", 1)), 0o644)
			d.sh(`: > "$TMPDIR/go"`)
			if err := task.Wait(); err != nil || saved != nil {
				t.Fatal(err, saved)
			}
			d.exits(0, d.lode("undo"))
			d.is("sed -n '1p;$p' a", "mine\n30\n")
		})
	}
}
