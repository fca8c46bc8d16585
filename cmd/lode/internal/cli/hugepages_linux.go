package cli

import "golang.org/x/sys/unix"

// markHuge asks the kernel to back a block with huge pages, and reports whether it may.
func markHuge(block []byte) bool { return unix.Madvise(block, unix.MADV_HUGEPAGE) == nil }
