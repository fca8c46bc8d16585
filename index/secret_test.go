package index_test

import (
	"strings"
	"testing"
)

var (
	keyLine   = strings.Repeat("Filler", 10)
	keyHeader = "-----BEGIN " + "PRIVATE KEY-----"
	keyShaped = keyHeader + "\n" + keyLine + "\n" + keyLine + "\n" + strings.Replace(keyHeader, "BEGIN", "END", 1) + "\n"
)

func TestSecretsAreNeverIndexed(t *testing.T) {
	content := walruses(".env", "api/.env.production", "prod.env", ".ENV", "server.pem", "tls.key", "id_ed25519", ".netrc", ".npmrc",
		"credentials.json", "config/secrets.yml", ".aws/config", ".docker/config.json", "terraform.tfstate")
	content["deploy"] = "walrus\n" + keyShaped
	content["notes.txt"] = "walrus\n" + keyShaped
	content["account.json"] = `{"walrus": "` + strings.ReplaceAll(keyShaped, "\n", `\n`) + `"}`
	want := files{}
	for name := range content {
		want[name] = "secret"
	}
	p := newRepository(t, content)
	harmless := []string{".env.example", "credentials.go", "secrets.py", "docs/secrets.md", "id_ed25519.pub", "environment.yml"}
	p.write(walruses(harmless...))
	p.finds("walrus", harmless...)
	p.equal("skipped", reasons(p.update().Skipped), want)
}

func TestAKeyInCodeIsHiddenAndTheCodeIsNot(t *testing.T) {
	p := newFolder(t, files{"a.py": "KEY = '''" + keyShaped + "'''\ndef walrus(): pass\n"})
	p.finds("filler")
	results := p.search("walrus")
	if len(results) != 1 || strings.Contains(results[0].Text, "Filler") || results[0].EndLine != 6 {
		t.Errorf("got %+v", results)
	}
}

func TestCodeThatOnlyNamesAKeysHeaderIsLeftAlone(t *testing.T) {
	code := "if text.startswith('" + keyHeader + "'):\n    return loadUnencryptedPrivateKeyFromText(text)"
	if results := newFolder(t, files{"a.py": code}).search("unencrypted"); len(results) != 1 || results[0].Text != code {
		t.Errorf("got %+v", results)
	}
}
