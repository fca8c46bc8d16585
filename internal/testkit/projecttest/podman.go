package projecttest

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

// Image is the image that Podman makes: busybox and nothing else.
const Image = "localhost/lode-test"

// The limits and managers are those that work inside another container too.
const containersConf = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
`

// Podman sets the environment so that podman has a store of its own, with Image in it.
func Podman(t *testing.T) {
	t.Helper()
	testenv.Slow(t, "it runs containers")
	busybox, err := exec.LookPath("busybox")
	testenv.Need(t, "busybox-static", err)
	program, err := os.ReadFile(busybox)
	testenv.Need(t, "busybox-static", err)
	applets, err := exec.Command(busybox, "--list").Output()
	testenv.Need(t, "busybox-static", err)

	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	add := func(header tar.Header, content []byte) {
		header.Size = int64(len(content))
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if _, err := archive.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	add(tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}, nil)
	add(tar.Header{Name: "busybox", Mode: 0o755}, program)
	for _, applet := range strings.Fields(string(applets)) {
		add(tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "/busybox"}, nil)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}

	dir, err := os.MkdirTemp("/tmp", "podman") // which takes only a short path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	testenv.Write(t, dir, map[string]string{
		"containers.conf": containersConf,
		"storage.conf":    fmt.Sprintf("[storage]\ndriver = \"vfs\"\ngraphroot = %q\nrunroot = %q\n", dir+"/store", dir+"/run"),
	})
	t.Setenv("CONTAINERS_CONF", filepath.Join(dir, "containers.conf"))
	t.Setenv("CONTAINERS_STORAGE_CONF", filepath.Join(dir, "storage.conf"))
	for _, args := range [][]string{{"import", "-", Image}, {"run", "--rm", "--pull=never", "--network=none", Image, "/bin/true"}} {
		cmd := exec.Command("podman", args...)
		cmd.Stdin = &layer
		if out, err := cmd.CombinedOutput(); err != nil {
			testenv.Need(t, "a podman that runs containers", fmt.Errorf("%w: %s", err, out))
		}
	}
}
