package app

import (
	"os"
	"path/filepath"
	"strings"
)

// browserFolders hold the user's browser profiles, whose history and storage have the web client's token.
func browserFolders(user string) (folders []string) {
	add := func(parent, names string) {
		for name := range strings.SplitSeq(names, ",") {
			if filepath.IsAbs(parent) {
				folders = append(folders, filepath.Join(parent, name))
			}
		}
	}
	const configured = "chromium,google-chrome,google-chrome-beta,google-chrome-unstable,BraveSoftware,microsoft-edge,vivaldi,opera,mozilla"
	add(filepath.Join(user, ".config"), configured)
	add(os.Getenv("XDG_CONFIG_HOME"), configured)
	add(user, ".mozilla,.librewolf,.zen,.local/share/epiphany,.local/share/qutebrowser")
	add(filepath.Join(user, "snap"), "chromium,firefox,brave,opera,vivaldi")
	add(filepath.Join(user, ".var/app"), "org.chromium.Chromium,com.google.Chrome,org.mozilla.firefox,com.brave.Browser,com.microsoft.Edge")
	return folders
}
