package secret_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/lode/lode/internal/secret"
)

func TestADumpShowsNoPartOfAValue(t *testing.T) {
	const value = "QZJX7" + "WKVQZ/JX8@WKVQZJX9"
	for lead := range 17 {
		file := "#" + strings.Repeat(" -", lead)[:lead] + "\nDB_PASSWORD=" + value + "\nDEBUG=true\nMODE=ordinary\n"
		m := secret.NewMasker(nil)
		m.Learn(".env", file)
		var xxd, numbered strings.Builder
		for at := 0; at < len(file); at += 16 {
			row := file[at:min(at+16, len(file))]
			fmt.Fprintf(&xxd, "%08x: %-39s  %s\n", at, strings.Join(split(hex.EncodeToString([]byte(row)), 4), " "), strings.ReplaceAll(row, "\n", "."))
		}
		for i, line := range split(base64.StdEncoding.EncodeToString([]byte(file)), 20) {
			fmt.Fprintf(&numbered, "%d\t%s\n", i+1, line)
		}
		for _, text := range []string{xxd.String(), hex.Dump([]byte(file)), url.PathEscape(file), numbered.String()} {
			masked := m.Mask(text)
			if strings.Count(masked, "\n") != strings.Count(text, "\n") || !secret.HasMask(masked) || m.Mask(masked) != masked ||
				text != numbered.String() && strings.ContainsAny(masked, "QZJXKV") {
				t.Errorf("%s\nbecomes\n%s", text, masked)
			}
			if restored, _ := m.Restore(masked, text); restored != text {
				t.Errorf("%s\ncomes back as\n%s", text, restored)
			}
		}
		if other := hex.Dump([]byte("DB_PASSWORD is not here\nDEBUG=true\n")); m.Mask(other) != other {
			t.Errorf("an ordinary dump becomes\n%s", m.Mask(other))
		}
	}
}

func split(text string, width int) (parts []string) {
	for ; len(text) > width; text = text[width:] {
		parts = append(parts, text[:width])
	}
	return append(parts, text)
}
