//go:build !linux

package cli

func markHuge([]byte) bool { return false }
