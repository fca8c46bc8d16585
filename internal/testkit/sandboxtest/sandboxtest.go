// Package sandboxtest lets tests run commands on a machine that has no sandbox, such as in most containers.
package sandboxtest

import (
	"context"
	"sync"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
)

var probe = sync.OnceValue(func() error {
	_, err := sandbox.Kernel(context.Background(), sandbox.Policy{})
	return err
})

// Kind is the value of the sandbox setting for a test that is not about the sandbox: empty where the default works.
func Kind() string {
	if probe() != nil {
		return "none"
	}
	return ""
}

// Need is [testenv.Need] for the kernel's sandbox.
func Need(t testing.TB) {
	t.Helper()
	testenv.Need(t, "a kernel sandbox", probe())
}
