package app

import (
	"net"
	"strings"
)

// scarce reports whether the model is on the user's own machine or network, or on a known free tier.
func (e endpoint) scarce(name string) bool {
	host := e.base.Hostname()
	local := e.format == ollamaFormat || isLoopback(e.base) || net.ParseIP(host).IsPrivate() || strings.HasSuffix(host, ".local")
	// A preset caps its windows only for a limit per minute.
	return local || e.window > 0 || strings.HasSuffix(name, ":free")
}
