package secret_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/testkit/proptest"
)

var (
	mask    = regexp.MustCompile(`\[redacted:\w{8}\]`)
	marked  = regexp.MustCompile(`«[^»]*»`)
	unmark  = strings.NewReplacer("«", "", "»", "")
	random  = "q7Zp2LxV9mKd4RtY8wNc3HbF"
	keyHead = "-----BEGIN RSA PRIVATE" + " KEY-----"
)

// checkMasks wants a mask for just what stands between « and ».
func checkMasks(t *testing.T, m *secret.Masker, text string) {
	t.Helper()
	plain := unmark.Replace(text)
	got := m.Mask(plain)
	if want := marked.ReplaceAllString(text, "«»"); mask.ReplaceAllString(got, "«»") != want {
		t.Errorf("got %q, want %q", got, text)
	}
	if again := m.Mask(got); again != got {
		t.Errorf("masked again, %q became %q", got, again)
	}
	if restored, stray := m.Restore(got, plain); restored != plain || stray != "" {
		t.Errorf("%q is restored as %q, with the stray %q", plain, restored, stray)
	}
}

func TestSecretsInCodeAreMasked(t *testing.T) {
	for _, text := range []string{
		`pay("«sk_` + `live_1234567890abcdef»")`, "-«gh" + "p_" + random + "»", `"a\n«AK` + `IAABCDEFGHIJKLMNOP»"`, "bot «123456789:AA" + random + "abcdefgh»",
		`password = "«swordfish»"`, `  12	const dbPassword = '«hunter2»';`, `password: str = "«swordfish»"`, `var apiKey string = "«abc123def»"`,
		`config["password"] = "«swordfish»"`, `'password' => '«swordfish»',`, `{\"client_secret\":\"«abc123def»\"}`, `define('DB_PASSWORD', '«sw0rdfish»');`,
		"<password>«swordfish»</password>", "  password: «swordfish»\n", "spring.datasource.password=«sw0rd!fish»\r\n", "password = «hunter2x»",
		"export NPM_TOKEN=«abcdefgh»", "DB_PASSWORD=«swordfish» make", `- "REDIS_PASSWORD=«swordfish»"`, "SECRET_KEY_BASE: «" + random + "»",
		"aws_secret_access_key = «" + random + "/K7»", "Server=db;Password=«sw0rdfish»;Pooling=true", "GET /a?api_key=«abc123def»&b=1",
		"postgres://app:«p@ss1w»@db/app", "app:«sw0rdfish»@tcp(db:3306)/app", "https://«" + random + "»@example.com/a.git", `"Bearer «abc123def456»"`,
		keyHead + "\n2\t«" + random + "»\n[3 lines left out.]\n+«" + random + "AA==»\n-----END RSA PRIVATE KEY-----\n" + strings.ToLower(random),
		`"` + keyHead + `\n«` + random + `»\n-----END RSA PRIVATE KEY-----\n"`,
		"--- a/.env\n+++ /dev/null\n-PORT=3000\n-RELAY=«abc123def»\ndiff --git a/a b/a\n+RELAY=def456abc\n",
	} {
		checkMasks(t, secret.NewMasker(nil), text)
	}
}

func TestOrdinaryCodeIsNotMasked(t *testing.T) {
	for _, text := range []string{
		`password = request.form["password"]`, "token: string", "password: string;", "password: SecretStr", "password: hashedPassword", "Password: cfg.Password,",
		"connect(password=password)", `this.password=null,this.host=""`, "password = password2", "self.api_key = api_key", "password = other", "if password == confirmation {", "secret := sha256Sum",
		"SECRET_KEY = os.environ['SECRET_KEY']", "API_KEY=settings.API_KEY,", "TOKEN=$GITHUB_TOKEN", "password: ${{ secrets.PASSWORD }}", "let token: Option<u32>",
		`password = "password123"`, `api_key = "test-api-key"`, `token = "fake-token"`, "API_KEY=your-api-key-here", "DB_PASSWORD=changeme", "sk_" + "test_xxxxxxxxxxxxxxxx",
		`"password": "Enter your password"`, `PasswordField = "user_password"`, `token = "IDENTIFIER"`, `tokenURL = "https://example.com/oauth2/token"`, "max_tokens=4000",
		`ok ? "PASS" : "FAIL"`, "secretName: tls-cert-2024", "PASSWORD_FILE=/run/secrets/db", "postgres://user:password@localhost/db", `"redis://:%s@%s"`,
		`"integrity": "sha512-` + random + `=="`, "golang.org/x/oauth2 v0.35.0 h1:" + random + "=", `"js-tokens": "^4.0.0"`, `key: "` + random + `"`,
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", `if line == "` + keyHead + `" {` + "\n\treturn parsePKCS1PrivateKey(block)\n",
	} {
		checkMasks(t, secret.NewMasker(nil), text)
	}
}

func TestTheValuesOfSecretFilesAreMaskedEverywhere(t *testing.T) {
	for name, text := range map[string]string{
		".env": "DEBUG=true\nPORT=3000\nHOST=localhost\nNODE_ENV=development\nAWS_REGION=us-east-1\nMODEL=gpt-4o-mini\nURL=http://localhost:3000/api\n" +
			"APP_NAME=\"My Shop\"\nCHARSET=utf8mb4\nADMIN=me@example.com\nTOKEN_TTL=86400000\nexport A_PASSWORD='«two words»' # note\nB_PASS=«it's-mine»\n" +
			"RELAY=«abc123def»\nPHRASE=«correcthorsebattery»\n# OLD_SECRET=«swordfish»\nDATABASE_URL=postgres://app:«marlin»@db/app\nHOOK_URL=https://example.com/«" + random + "»\n",
		".mcp.json":        `{"mcpServers": {"a": {"command": "npx", "args": ["-y", "--key", "«` + random + `»"], "env": {"API_KEY": "«marlin»"}}}}`,
		"prod.tfvars.json": `{"instance_type": "t3.micro", "db_password": "«marlin»"}`,
		".netrc":           "machine example.com login me password «marlin»\n",
		".pgpass":          "localhost:5432:app:me:«marlin»\n",
		"secrets/db":       "«marlin»\n",
	} {
		m, plain := secret.NewMasker(nil), unmark.Replace(text)
		m.Learn(name, plain)
		checkMasks(t, m, text)
		checkMasks(t, m, "got "+strings.Join(marked.FindAllString(text, -1), " and "))
	}
}

func TestAPasswordThatIsAWordOfTheProjectLeavesItsCodeAlone(t *testing.T) {
	m := secret.NewMasker(nil)
	m.Learn(".env", "A_PASSWORD=postgres\nDB_NAME=shopfront\nB_PASSWORD=shopfront\nC_PASSWORD=marlin\nD_PASSWORD=a/b+c=d9\nTOKEN="+random)
	checkMasks(t, m, "import shopfront.postgres; marlinspike «marlin» «a%2Fb%2Bc%3Dd9» B_PASSWORD=«shopfront» cut «"+random[:10]+"»…")
}

func TestMaskingCanBeTakenBackAndKeepsTheLines(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"password", "API_KEY", "=", ": ", " ", `"`, "'", `\`, "\n", "://", ":", "@", ",", ">", "<", "</", ";", "é", "\xff", "abc123def", random, keyHead, "+++ .env", "\x1b",
	})
	proptest.Check(t, 3000, func(t *rapid.T) {
		text, m := strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "pieces"), ""), secret.NewMasker(nil)
		masked := m.Mask(text)
		restored, stray := m.Restore(masked, text)
		if restored != text || stray != "" || strings.Count(masked, "\n") != strings.Count(text, "\n") || len(m.Blank(text)) != len(text) {
			t.Fatalf("%q is masked as %q, and restored as %q", text, masked, restored)
		}
	})
}

func TestTheNamesOfSecretFiles(t *testing.T) {
	for want, names := range map[bool]string{
		true: `.env|.env~|.env copy|.env copy 2|.env (1)|.env - Copy|Copy of .env|#.env#|.#.env|.env.swp|.env.~1~|.env_local|.env2|env.local|env.production.local|` +
			`a/prod.env.bak|app.env.prod|.flaskenv|.envrc.local|prod.tfvars.json|prod.tfvars~|.prod.tfvars.swp|terraform.tfstate.1700000000.backup|.mcp.json|` +
			`.cursor/mcp.json|.mcp.json.orig|secrets.yml~|secrets copy.json|id_rsa.old|id_ed25519_work|server.key.bak|.npmrc.save|cypress.env.json|secrets/db|_netrc`,
		false: `.env.example|.env.example~|.env-sample|env.example|env.go|env.ts|env.d.ts|env.test.ts|env.py.bak|env.sh|env|.venv|environment.yml|env.yml|` +
			`secrets.py|secrets/store.go|id_rsa.pub|mcp.go|token|main.tf|package.json|copy|~|.|-|2024|..env..x`,
	} {
		for name := range strings.SplitSeq(names, "|") {
			if secret.IsFile(name) != want {
				t.Errorf("%q: want %t", name, want)
			}
		}
	}
}
