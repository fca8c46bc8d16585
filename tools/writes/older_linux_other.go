//go:build linux && !amd64 && !arm64

package writes

var olderTargets []target
